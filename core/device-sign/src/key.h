/* A key's shape, the places of its parts in flash and in a signature, and its stored form.
 *
 * The flash holds the journal, the key, and then for each level its cache and, but for the bottom
 * level, its link. Each starts a sector. Levels count from the top, which is 0. */
#ifndef HBS_KEY_H
#define HBS_KEY_H

#include "storage.h"

typedef struct hbs_shape {
  hbs_key_spec spec;
  const hbs_options* options;
  const hbs_flash* flash;
  uint32_t levels;
  uint32_t height; /* Of all levels together. */
  size_t n;
  hbs_sizes sizes;
} hbs_shape;

typedef struct hbs_level_layout {
  hbs_params params;
  uint32_t height_below; /* Of all lower levels together. */
  uint32_t cache_height; /* At most the tree's own, which means no cache. */
  hbs_region cache;
  hbs_region link;
  size_t values; /* Offsets in a signature: of the one-time signature, */
  size_t path;   /* and of the authentication path. */
} hbs_level_layout;

typedef struct hbs_private_key {
  hbs_shape shape;
  size_t seed_size;
  uint8_t seed[3 * HBS_MAX_N];
  uint8_t root[HBS_MAX_N];
} hbs_private_key;

/* True for LMS and HSS. */
static inline bool hbs_shape_is_lms(const hbs_shape* shape) {
  return !HBS_WITH_XMSS ||
         (HBS_WITH_LMS && (shape->spec.scheme == HBS_LMS || shape->spec.scheme == HBS_HSS));
}

/* Whether the geometry keeps the limits of hbs/flash.h. All below relies on that. */
bool hbs_geometry_is_valid(const hbs_flash* flash);

/* Returns what hbs_sign_sizes() does. */
HBS_NODISCARD hbs_status hbs_shape_init(hbs_shape* shape, const hbs_signer* signer,
                                        const hbs_key_spec* spec);

/* The size in `shape->sizes` or, as on the host, that of an LMS SEED of 32 bytes. */
bool hbs_seed_fits(const hbs_shape* shape, size_t seed_size);

void hbs_lay_out_level(const hbs_shape* shape, uint32_t level, hbs_level_layout* out);

hbs_region hbs_key_region(const hbs_flash* flash);
void hbs_key_store(const hbs_storage* storage, hbs_private_key* key);

/* Fails with HBS_DAMAGED or HBS_UNSUPPORTED. */
void hbs_key_load(const hbs_storage* storage, const hbs_signer* signer, hbs_private_key* key);

#endif

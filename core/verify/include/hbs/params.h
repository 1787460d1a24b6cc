/* Parameter sets: those of RFC 8554, RFC 9858, RFC 8391 and SP 800-208, and any handed in. */
#ifndef HBS_PARAMS_H
#define HBS_PARAMS_H

#include <stdbool.h>

#include "hbs/hash.h"

HBS_BEGIN_C

/* Not an enum, whose size would depend on compiler flags. */
typedef uint8_t hbs_scheme;
#define HBS_LMS 1    /* One tree, with neither L before the key nor Nspk before the signature. */
#define HBS_HSS 2    /* 1 to HBS_MAX_HSS_LEVELS levels of LMS. */
#define HBS_XMSS 3   /* XMSS and XMSS^MT both number their sets from 1, */
#define HBS_XMSSMT 4 /* so a key's bytes do not tell them apart. */

#define HBS_MAX_HSS_LEVELS 8
#define HBS_MAX_LEVELS 12 /* Of any scheme. */
#define HBS_LMS_ID_SIZE 16

typedef struct hbs_construction hbs_construction; /* See hbs/engine.h. */
typedef struct hbs_backend hbs_backend;           /* See hbs/backend.h. */

/* One LMS type with one LM-OTS type, or one XMSS or XMSS^MT set. */
typedef struct hbs_params {
  const hbs_construction* construction;
  const hbs_hash* hash;
  uint32_t type;       /* The LMS type, or the XMSS or XMSS^MT OID. */
  uint32_t ots_type;   /* The LM-OTS type; 0 for XMSS. */
  uint16_t chains;     /* p of RFC 8554, len of RFC 8391: checksum chains included. */
  hbs_scheme scheme;   /* HBS_LMS (for each level of HSS too), HBS_XMSS or HBS_XMSSMT. */
  uint8_t n;           /* Bytes in a hash value. */
  uint8_t digit_bits;  /* w of RFC 8554, lg(w) of RFC 8391: 1, 2, 4 or 8. */
  uint8_t height;      /* Of one tree: h / d for XMSS^MT. At most 25. */
  uint8_t layers;      /* d for XMSS^MT, otherwise 1. height * layers is at most 60. */
  uint8_t prefix_size; /* Width of the number that separates XMSS's hash functions; 0 for LMS. */
} hbs_params;

/* Wherever options are taken, null means that all their fields are zero. */
typedef struct hbs_options {
  const hbs_backend* backend; /* Null: the build's default, or else portable code. */
  /* Sets to accept beside the standard ones, which they cannot replace. They are trusted to keep
   * the limits above, with n <= HBS_MAX_N. */
  const hbs_params* extra_sets;
  size_t extra_set_count;
} hbs_options;

/* Looks a set up by its codes. `scheme` is as in hbs_params. False if this build lacks the set, or
 * if the LMS and LM-OTS types differ in hash or in n (SP 800-208, Section 4). */
HBS_NODISCARD bool hbs_params_find(hbs_scheme scheme, uint32_t type, uint32_t ots_type,
                                   const hbs_options* options, hbs_params* out);

/* The standard set of `scheme` at `position`, in order of codes from 0. False past the last. */
HBS_NODISCARD bool hbs_params_at(hbs_scheme scheme, size_t position, hbs_params* out);

/* Sizes in bytes. For LMS they are the bare ones, without HSS's prefixes. */
size_t hbs_key_size(const hbs_params* params);
size_t hbs_signature_size(const hbs_params* params);
size_t hbs_index_size(const hbs_params* params); /* Of the index that starts a signature. */

HBS_END_C

#endif

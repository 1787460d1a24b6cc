/* Verifies an image under any key of a set. A stateful key runs out or is lost, so a loader that
 * cannot be changed needs spare keys from the factory, and a way to revoke each of them. */
#ifndef HBS_KEY_SET_H
#define HBS_KEY_SET_H

#include "hbs/image.h"

HBS_BEGIN_C

#define HBS_MAX_KEYS 32
#define HBS_MAX_CARRIED_KEY (4 + 2 * HBS_MAX_N)
#define HBS_KEY_HASH_SIZE 32
#define HBS_NO_SIGNER UINT32_MAX

/* Initialises an hbs_key that is known only by the SHA-256 of its bytes, as fuses hold it. The
 * image must then carry the key itself, in an HBS_TLV_PUBLIC_KEY entry. Only a key set takes it. */
#define HBS_KEY_BY_HASH(scheme, sha256) \
  { (scheme) | HBS_BY_HASH, (sha256), HBS_KEY_HASH_SIZE }
#define HBS_BY_HASH 0x80

typedef struct hbs_key_set {
  const hbs_key* keys; /* Of any schemes, each given whole or by HBS_KEY_BY_HASH. */
  uint32_t count;      /* At most HBS_MAX_KEYS. */
  uint32_t revoked;    /* If bit i is set, keys[i] is never tried. */
} hbs_key_set;

typedef struct hbs_image_signer {
  uint32_t index;                   /* In the set's table. */
  uint8_t key[HBS_MAX_CARRIED_KEY]; /* Private: the copy of a key that came with the image. */
} hbs_image_signer;

/* hbs_image_verify() under each key of `set` that is not revoked, until one has signed. The
 * request's own `key` is ignored. Keep `signer` alive until the last hbs_verify_check().
 *
 * The keys that the image names or carries are tried first, so a good image costs one
 * verification. Those entries are unsigned and only save time: a bad image costs one for each key.
 *
 * If the verdict is HBS_VALID or HBS_ROLLED_BACK, `signer->index` says which key signed; otherwise
 * it is HBS_NO_SIGNER. HBS_MALFORMED means that the slot holds no image, and HBS_INVALID that no
 * key signed it. If a key could not be tried, the verdict gives that reason instead, such as
 * HBS_TOO_LARGE, or HBS_UNSUPPORTED for one that does not suit the format. A set of too many keys
 * is HBS_BAD_KEY. */
HBS_NODISCARD hbs_verdict hbs_image_verify_keys(hbs_verifier* verifier,
                                                const hbs_image_request* request,
                                                const hbs_key_set* set, hbs_image_info* info,
                                                hbs_image_signer* signer);

HBS_END_C

#endif

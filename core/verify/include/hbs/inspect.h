/* What a host needs beyond a loader's calls. Nothing here is a verdict. */
#ifndef HBS_INSPECT_H
#define HBS_INSPECT_H

#include "hbs/verify.h"

HBS_BEGIN_C

typedef struct hbs_key_info {
  hbs_params params;   /* For HSS, of the top level: only a signature shows the others. */
  uint32_t levels;     /* L or d. */
  const uint8_t* seed; /* I or SEED, inside the key. */
  const uint8_t* root; /* Likewise. */
} hbs_key_info;

typedef struct hbs_signature_info {
  uint32_t levels;
  hbs_params params[HBS_MAX_LEVELS]; /* Top level first. */
  uint32_t leaves[HBS_MAX_LEVELS];   /* Likewise. */
  uint64_t index;                    /* Across the whole key; UINT64_MAX if it needs more bits. */
  uint32_t chain_steps;              /* Of the level that signs the message; 0 until checked. */
} hbs_signature_info;

/* Returns HBS_READY, HBS_BAD_KEY or HBS_UNSUPPORTED. */
HBS_NODISCARD hbs_status hbs_key_parse(const hbs_key* key, const hbs_options* options,
                                       hbs_key_info* out);

/* Returns what hbs_verify_init() would. LMS and HSS signatures name their own parameters, so for
 * them `key->data` may be null; those of XMSS and XMSS^MT say nothing without a key. */
HBS_NODISCARD hbs_status hbs_signature_parse(const hbs_key* key, const uint8_t* signature,
                                             size_t signature_size, const hbs_options* options,
                                             hbs_signature_info* out);

/* The same for the signature that `verifier` was given, with its chain steps once checked, whatever
 * the verdict; HBS_SMALL does not count them. What the verifier borrowed must still be alive. */
HBS_NODISCARD hbs_status hbs_verify_describe(const hbs_verifier* verifier, hbs_signature_info* out);

/* Hands over a hash of the message that was taken before there was a signature, as a signer's is.
 * Call it directly after hbs_verify_init(); updates and the check then go on from `state`.
 *
 * `state` has absorbed a prefix and then message bytes, and is trusted as a back end is. Unless
 * `prefix_digest` is the hash of the very prefix that the key and the signature give, the verdict
 * is HBS_INVALID. A back end must keep its streams as the portable code does. */
hbs_status hbs_verify_resume(hbs_verifier* verifier, const hbs_hash_state* state,
                             const uint8_t* prefix_digest, size_t digest_size);

HBS_END_C

#endif

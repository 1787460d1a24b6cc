/* How a key's secrets follow from its seed, on a device and on the host alike.
 *
 * Each call hashes with the engine's tree and its stream, and writes values of n bytes. It leaves
 * secrets in the engine and on the stack, for the caller to wipe. */
#ifndef HBS_DERIVE_H
#define HBS_DERIVE_H

#include "hbs/engine.h"

HBS_BEGIN_C

/* The secret of one tree: SEED for LMS, SK_SEED for XMSS. It has n bytes, but for some of NIST's
 * LMS test keys, which have 32 where n is 24. Borrowed. */
typedef struct hbs_secret {
  const uint8_t* data;
  size_t size;
} hbs_secret;

/* The one-time key of `leaf`: the secret at position 0 of each of its `params.chains` chains. */
void hbs_derive_chain_starts(hbs_engine* engine, const hbs_secret* secret, uint32_t leaf,
                             uint8_t* out);

#if HBS_WITH_LMS
/* RFC 8554 leaves these three open. The tags lie above every chain's number, and are those of
 * hash-sigs and Botan, so that a key of theirs signs the same bytes here. */
#define HBS_LMS_RANDOMIZER 0xfffd /* C, of the signature by `leaf`. */
#define HBS_LMS_CHILD_SEED 0xfffe /* SEED of the tree that `leaf` signs, */
#define HBS_LMS_CHILD_ID 0xffff   /* and its I, in the first 16 bytes. */

/* H(I || u32str(q) || u16str(tag) || u8str(0xff) || SEED) of RFC 8554, Appendix A.
 * `out` may be the secret's own bytes. */
void hbs_derive_lms(hbs_engine* engine, const hbs_secret* secret, uint32_t leaf, uint16_t tag,
                    uint8_t* out);
#endif

#if HBS_WITH_XMSS
/* r = PRF(SK_PRF, toByte(idx_sig, 32)) of RFC 8391, Algorithms 12 and 16. */
void hbs_derive_xmss_randomizer(hbs_engine* engine, const uint8_t* sk_prf, uint64_t index,
                                uint8_t* out);
#endif

HBS_END_C

#endif

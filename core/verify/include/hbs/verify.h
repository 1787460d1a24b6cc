/* Verifies LMS and HSS (RFC 8554) and XMSS and XMSS^MT (RFC 8391) signatures.
 *
 * Freestanding C99: no heap, recursion or mutable global, and no library call beyond memcpy, memset
 * and memcmp. Keys, signatures and messages may hold any bytes, at any alignment. */
#ifndef HBS_VERIFY_H
#define HBS_VERIFY_H

#include "hbs/engine.h"

HBS_BEGIN_C

/* A public key as its RFC encodes it. The caller names the scheme; the key fixes the parameters. */
typedef struct hbs_key {
  hbs_scheme scheme;
  const uint8_t* data;
  size_t size;
} hbs_key;

/* What a verifier borrows from its caller. */
typedef struct hbs_inputs {
  hbs_key key;
  const uint8_t* signature;
  size_t signature_size;
  const hbs_options* options;
} hbs_inputs;

/* One verification. The fields are private. It holds no secret and needs no clean-up. */
typedef struct hbs_verifier {
  hbs_engine engine;
  hbs_inputs inputs;
  const uint8_t* trusted_root; /* In the key. */
  uint8_t root[HBS_MAX_N];     /* Where the signature leads. */
  hbs_digits digits;
  bool checked;
  uint32_t chain_steps;
} hbs_verifier;

/* Starts verifying `signature`, whose size must be exact.
 *
 * The key's bytes, the signature and `options` (which may be null) are borrowed: keep them alive
 * and unchanged until the last hbs_verify_check().
 *
 * Returns HBS_READY (not a verdict), HBS_BAD_KEY, HBS_UNSUPPORTED, HBS_MALFORMED or
 * HBS_HASH_FAILED. Failure is final: update and check repeat it, so testing check is enough. */
hbs_status hbs_verify_init(hbs_verifier* verifier, const hbs_key* key, const uint8_t* signature,
                           size_t signature_size, const hbs_options* options);

/* Absorbs the next `size` bytes of the message. Returns HBS_READY or the failure. */
hbs_status hbs_verify_update(hbs_verifier* verifier, const uint8_t* data, size_t size);

/* Ends the message and gives the verdict: HBS_VALID, HBS_INVALID or an earlier failure.
 * A further call compares the roots again, cheaply, for callers that guard against glitches. */
HBS_NODISCARD hbs_verdict hbs_verify_check(hbs_verifier* verifier);

/* The three calls above, for a message that is all in memory. */
HBS_NODISCARD hbs_verdict hbs_verify(const hbs_key* key, const uint8_t* message,
                                     size_t message_size, const uint8_t* signature,
                                     size_t signature_size, const hbs_options* options);

HBS_END_C

#endif

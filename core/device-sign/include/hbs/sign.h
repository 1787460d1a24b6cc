/* Makes a key and signs with it on a device: LMS, HSS, XMSS and XMSS^MT.
 *
 * Freestanding C99, like the verifier on which it runs. All state is in the caller's flash: each
 * call reads what it needs from there, and wipes its secrets from memory before it returns. Power
 * may fail during any call. Only one call on a key may be in progress at a time.
 *
 * Flash that is restored from a copy, or cloned, goes unnoticed and reuses indices, which lets
 * anyone forge. So does a seed that is used twice. See docs/device-signing.md. */
#ifndef HBS_SIGN_H
#define HBS_SIGN_H

#include "hbs/derive.h"
#include "hbs/flash.h"

HBS_BEGIN_C

/* Outcomes beside those of hbs/status.h, and as far from them and from each other. Success is
 * HBS_READY. Any call on flash may give HBS_FLASH_FAILED, or HBS_MISUSED for an hbs_flash that
 * breaks its limits; any that hashes may give HBS_HASH_FAILED or HBS_STOPPED. */

/* The flash holds no key, or key generation did not finish. */
#define HBS_NO_KEY UINT32_C(0x3C5A0F33)
/* The flash holds a key already. */
#define HBS_KEY_EXISTS UINT32_C(0x5A0F3355)
/* Every index is spent. */
#define HBS_EXHAUSTED UINT32_C(0x0F335566)
/* The stored key or its journal cannot be trusted, or was made for other sectors or pages. */
#define HBS_DAMAGED UINT32_C(0x33556696)
/* A flash callback failed, or a cell did not keep what was programmed or erased. */
#define HBS_FLASH_FAILED UINT32_C(0x55669699)
/* `keep_going` returned false. */
#define HBS_STOPPED UINT32_C(0x669699A5)

/* The work of a signer that hardware may take over, beyond that of hbs/backend.h. Any entry may be
 * null. The first two answer as an hbs_backend's entries do. */
typedef struct hbs_sign_backend {
  void* context; /* Passed to every entry. */

  /* As hbs_derive_chain_starts(). */
  hbs_status (*chain_starts)(void* context, hbs_engine* engine, const hbs_secret* secret,
                             uint32_t leaf, uint8_t* out);

  /* A leaf of the engine's tree, from the secret. */
  hbs_status (*leaf)(void* context, hbs_engine* engine, const hbs_secret* secret, uint32_t leaf,
                     uint8_t* out);

  /* Ends every call: clears the secrets that either back end may still hold. */
  void (*wipe)(void* context);
} hbs_sign_backend;

/* A port may define this macro as the name of the table to use when the caller names none. */
#ifdef HBS_DEFAULT_SIGN_BACKEND
extern const hbs_sign_backend HBS_DEFAULT_SIGN_BACKEND;
#endif

/* What a device gives the signer. It holds no state, and may be constant. */
typedef struct hbs_signer {
  hbs_flash flash;
  const hbs_options* options;      /* As for the verifier, or null. */
  const hbs_sign_backend* backend; /* Null: the build's default, if it has one. */

  /* Null, or called with `flash.context` after each leaf that is computed, to show progress or feed
   * a watchdog. False stops the call, and no index is spent. */
  bool (*keep_going)(void* context);

  /* Key generation computes the top tree twice, and compares. This halves its time, but a single
   * wrong hash can then give a key that later fails with HBS_INVALID for good. */
  bool single_keygen_pass;
} hbs_signer;

/* The kind of key to make. */
typedef struct hbs_key_spec {
  hbs_scheme scheme;

  /* Nodes from this height up are kept in flash; 0 keeps them all. Each step up halves the cache,
   * and a signature then computes 2^cache_height - 1 leaves. */
  uint8_t cache_height;

  /* Codes as in hbs_params. HSS has an entry for each level, top first, all with one hash function
   * and one n; the other schemes have one entry. The rest are zero. */
  struct {
    uint32_t type;
    uint32_t ots_type;
  } sets[HBS_MAX_HSS_LEVELS];
} hbs_key_spec;

/* In bytes. */
typedef struct hbs_sizes {
  size_t seed;
  size_t signature;
  uint32_t flash;
} hbs_sizes;

/* What a key of this kind needs, with the sectors of `signer->flash`. Touches no flash.
 * Returns HBS_READY, HBS_UNSUPPORTED, or HBS_TOO_LARGE if 32-bit offsets do not reach. */
HBS_NODISCARD hbs_status hbs_sign_sizes(const hbs_signer* signer, const hbs_key_spec* spec,
                                        hbs_sizes* out);

/* Makes a key, and stores it with its node cache.
 *
 * `seed` is fresh output of a cryptographic random generator, never used before or again: SEED || I
 * for LMS and HSS, SK_SEED || SK_PRF || PUB_SEED for XMSS. Wipe it afterwards. `workspace` has room
 * for a signature.
 *
 * Returns HBS_READY, HBS_KEY_EXISTS, HBS_UNSUPPORTED, HBS_BAD_KEY for a seed of the wrong size, or
 * HBS_TOO_LARGE if the flash or the workspace is too small. The last four change nothing. There is
 * no key after HBS_INVALID, if a computation failed its check, or after HBS_FLASH_FAILED from flash
 * that does not behave as its hbs_flash says. */
HBS_NODISCARD hbs_status hbs_sign_keygen(const hbs_signer* signer, const hbs_key_spec* spec,
                                         const uint8_t* seed, size_t seed_size, uint8_t* workspace,
                                         size_t workspace_size);

#define HBS_MAX_KEY_SIZE 132 /* XMSS with n = 64, whatever the build options. */

typedef struct hbs_key_state {
  hbs_scheme scheme;
  uint8_t public_key[HBS_MAX_KEY_SIZE]; /* As its RFC encodes it. */
  size_t public_key_size;
  size_t signature_size;
  uint64_t next_index;
  uint64_t remaining; /* Counted as if the key had at most 2^63 indices. */
} hbs_key_state;

/* Describes the stored key. It programs flash only to complete a key generation that lost power at
 * its very end, so that a key which has once been reported cannot vanish. That may waste an index.
 *
 * Returns HBS_READY, HBS_NO_KEY, HBS_DAMAGED, HBS_TOO_LARGE if the key needs more than
 * `flash.size`, or HBS_UNSUPPORTED if this build lacks its set. */
HBS_NODISCARD hbs_status hbs_sign_state(const hbs_signer* signer, hbs_key_state* out);

/* Spends the next index, signs with it, and verifies the result.
 *
 * `signature` has `room` bytes, apart from the message's. Secrets pass through it, so nothing else
 * may read it until the call returns. On failure it is all zeros, and `*signature_size` is 0.
 * The call first builds any lower tree that the index needs, and rebuilds a damaged cache.
 *
 * Returns HBS_READY, HBS_EXHAUSTED, HBS_TOO_LARGE, a failure of hbs_sign_state(), HBS_MISUSED if
 * the buffers overlap, or HBS_INVALID if a computation failed its check. A failure may waste an
 * index, and never gives one back. */
HBS_NODISCARD hbs_status hbs_sign(const hbs_signer* signer, const uint8_t* message,
                                  size_t message_size, uint8_t* signature, size_t room,
                                  size_t* signature_size);

/* Does the building that the next hbs_sign() would start with, at a time of the caller's choosing.
 * Spends no index. `workspace` is as `signature` there, and so are the outcomes. */
HBS_NODISCARD hbs_status hbs_sign_prepare(const hbs_signer* signer, uint8_t* workspace,
                                          size_t workspace_size);

/* Erases the whole area, so that another key can be made. Repeat it until it returns HBS_READY. */
HBS_NODISCARD hbs_status hbs_sign_destroy(const hbs_signer* signer);

HBS_END_C

#endif

/* The driver of rtl/hbs_accelerator.v, for a little-endian processor. */
#ifndef HBS_ACCELERATOR_H
#define HBS_ACCELERATOR_H

#include "hbs/backend.h"

HBS_BEGIN_C

/* How far the hardware goes. Each engine comes with those before it. */
#define HBS_ENGINE_SHA256 1
#define HBS_ENGINE_SHA256XMSS 2
#define HBS_ENGINE_CHAIN 3
#define HBS_ENGINE_LEAF 4

/* One accelerator. Several verifiers may take turns on it, but only one call may be in progress, so
 * keep it from other threads and from interrupt handlers. Do not move it once open. */
typedef struct hbs_accelerator {
  hbs_backend backend; /* For hbs_options. */
  uint32_t engines;    /* One of HBS_ENGINE_*, or 0 if nothing answered. */

  /* Private. */
  volatile uint32_t* registers;
  bool has_prefix;
  uint32_t seed[8];   /* The SEED whose PRF prefix is stored, */
  uint32_t prefix[8]; /* and that prefix, when the hardware cannot store it. */
} hbs_accelerator;

/* Clears the accelerator at `registers` and fills in `backend` for the engines that it has.
 *
 * Returns HBS_READY, or HBS_HASH_FAILED if something else is there; the back end then fails all
 * SHA-256 work and touches no register.
 *
 * The back end declines other hashes. When an engine reports an error or does not finish in time,
 * it clears the accelerator and fails: that verification is rejected, and the next starts afresh.
 */
HBS_NODISCARD hbs_status hbs_accelerator_open(hbs_accelerator* accelerator,
                                              volatile uint32_t* registers);

/* Computes leaf `index` of an XMSS tree on the Leaf engine, deriving its one-time key from the 32
 * bytes of `secret_seed` as in SP 800-208. Afterwards no register holds a secret.
 *
 * Returns HBS_READY, HBS_HASH_FAILED, or HBS_UNSUPPORTED without that engine or unless the tree has
 * SHA-256 with n = 32. It writes the 32 bytes of `leaf` only on success. */
HBS_NODISCARD hbs_status hbs_accelerator_leaf(hbs_accelerator* accelerator, const hbs_tree* tree,
                                              uint32_t index, const uint8_t* secret_seed,
                                              uint8_t* leaf);

HBS_END_C

#endif

/* Our SHA-256 as MCUboot's hash, so that the loader holds one implementation and not two.
 *
 * It needs an MCUboot that knows MCUBOOT_USE_CUSTOM_CRYPTO, which 2.4 does not. Define that in
 * place of any other back end, and include this file from mcuboot_config.h. A classical signature
 * or encryption then needs the rest of that back end from the loader. */
#ifndef HBS_MCUBOOT_SHA256_H
#define HBS_MCUBOOT_SHA256_H

#include "hbs/hash.h"

#if defined(MCUBOOT_SHA512) || defined(MCUBOOT_SIGN_EC384)
#error "hbs/mcuboot_sha256.h cannot serve a loader that hashes with SHA-384 or SHA-512"
#endif

typedef hbs_hash_state bootutil_sha_context;

static inline int bootutil_sha_init(bootutil_sha_context* context) {
  hbs_sha256.init(context);
  return 0;
}

static inline int bootutil_sha_update(bootutil_sha_context* context, const void* data,
                                      uint32_t size) {
  hbs_sha256.update(context, (const uint8_t*)data, size);
  return 0;
}

static inline int bootutil_sha_finish(bootutil_sha_context* context, uint8_t* digest) {
  hbs_sha256.finish(context, digest, 32);
  return 0;
}

static inline int bootutil_sha_drop(bootutil_sha_context* context) {
  (void)context;
  return 0;
}

#endif

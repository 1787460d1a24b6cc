// The two calls that the kernels make to libcrypto, answered by the verifier's portable SHA-2.
// They only ever pass whole blocks.
#pragma once

#include "hbs/hash.h"

struct SHA256_CTX {
  uint32_t h[8];
};

struct SHA512_CTX {
  uint64_t h[8];
};

inline void SHA256_Update(SHA256_CTX* context, const uint8_t* blocks, size_t size) {
  if (size != 0) hbs_sha256_blocks(context->h, blocks, size / 64);
}

inline void SHA512_Update(SHA512_CTX* context, const uint8_t* blocks, size_t size) {
  if (size != 0) hbs_sha512_blocks(context->h, blocks, size / 128);
}

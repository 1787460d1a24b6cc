/* SHA-256 (FIPS 180-4): constants, buffering and padding. */
#include "../src/bytes.h"
#include "hbs/hash.h"

#define SHA256_BLOCK 64

const uint32_t hbs_sha256_iv[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                   0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

const uint32_t hbs_sha256_k[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

/*@ predicate sha256_is_open(hbs_sha256_state* sha) =
      \valid(sha) && \initialized(sha->h + (0 .. 7)) && \initialized(&sha->size) &&
      written(&sha->block[0], sha->size % 64); */

/*@ ensures sha256_is_open(&state->sha256); */
static void sha256_init(hbs_hash_state* state) {
  memcpy(state->sha256.h, hbs_sha256_iv, sizeof hbs_sha256_iv);
  state->sha256.size = 0;
}

/*@ requires \valid(state) && sha256_is_open(&state->sha256);
    requires readable(data, size) && \separated(data + (0 .. size - 1), &state->sha256);
    requires state->sha256.size + size <= UINT64_MAX;
    assigns state->sha256;
    ensures sha256_is_open(&state->sha256); */
static void sha256_update(hbs_hash_state* state, const uint8_t* data, size_t size) {
  hbs_sha256_state* sha = &state->sha256;
  size_t used = (size_t)(sha->size % SHA256_BLOCK);
  sha->size += size;
  /*@ loop invariant readable(data, size) && \separated(data + (0 .. size - 1), sha);
      loop invariant used < 64 && (used + size) % 64 == sha->size % 64;
      loop invariant \initialized(sha->h + (0 .. 7)) && written(&sha->block[0], used);
      loop assigns data, size, used, sha->h[0 .. 7], sha->block[0 .. 63];
      loop variant size; */
  while (size != 0) {
    size_t part = SHA256_BLOCK - used;
    if (!HBS_SMALL && used == 0 && size >= SHA256_BLOCK) {
      part = size - size % SHA256_BLOCK;
      hbs_sha256_blocks(sha->h, data, size / SHA256_BLOCK);
    } else if (size >= part) {
      memcpy(sha->block + used, data, part);
      hbs_sha256_blocks(sha->h, sha->block, 1);
      used = 0;
    } else {
      memcpy(sha->block + used, data, size);
      return;
    }
    data += part;
    size -= part;
  }
}

/* Section 5.1.1: a 1 bit, zeros, and the length in bits. */
/*@ requires sha256_is_open(&state->sha256) && (size == 24 || size == 32);
    requires writable(digest, size);
    ensures readable(digest, size); */
static void sha256_finish(hbs_hash_state* state, uint8_t* digest, size_t size) {
  hbs_sha256_state* sha = &state->sha256;
  const size_t used = (size_t)(sha->size % SHA256_BLOCK);
  memset(sha->block + used, 0, SHA256_BLOCK - used);
  sha->block[used] = 0x80;
  if (used >= SHA256_BLOCK - 8) {
    hbs_sha256_blocks(sha->h, sha->block, 1);
    memset(sha->block, 0, SHA256_BLOCK);
  }
  store_be32(sha->block + SHA256_BLOCK - 8, (uint32_t)(sha->size >> 29));
  store_be32(sha->block + SHA256_BLOCK - 4, (uint32_t)(sha->size << 3));
  hbs_sha256_blocks(sha->h, sha->block, 1);

  for (size_t i = 0; i < 8; i++) store_be32(sha->block + 4 * i, sha->h[i]);
  memcpy(digest, sha->block, size);
}

const hbs_hash hbs_sha256 = {sha256_init, sha256_update, sha256_finish, SHA256_BLOCK};

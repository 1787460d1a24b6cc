/* Hash functions as constant tables. A state is plain data: copy it to keep a midstate. */
#ifndef HBS_HASH_H
#define HBS_HASH_H

#include <stddef.h>
#include <stdint.h>

#include "hbs/config.h"

HBS_BEGIN_C

typedef struct hbs_sha256_state {
  uint32_t h[8];     /* The chaining value after the last whole block. */
  uint8_t block[64]; /* Its first `size % 64` bytes wait for the rest of their block. */
  uint64_t size;     /* Bytes absorbed so far. */
} hbs_sha256_state;

typedef struct hbs_sha512_state {
  uint64_t h[8];
  uint8_t block[128];
  uint64_t size;
} hbs_sha512_state;

/* A port that replaces shake.c may keep the bits of each lane in another order. */
typedef struct hbs_keccak_state {
  uint64_t lanes[25]; /* Lane x + 5y, with the bytes of the unfinished block already XORed in. */
  uint32_t position;  /* How many those are: always less than the rate. */
} hbs_keccak_state;

/* For sponges of up to 800 bits that are defined outside this library. */
typedef struct hbs_sponge32_state {
  uint32_t words[25];
  uint32_t position;
} hbs_sponge32_state;

typedef union hbs_hash_state {
  hbs_sha256_state sha256;
  hbs_sponge32_state sponge32;
#if HBS_WITH_SHA512
  hbs_sha512_state sha512;
#endif
#if HBS_WITH_SHAKE
  hbs_keccak_state keccak;
#endif
} hbs_hash_state;

/* A hash is known by the address of its table. */
typedef struct hbs_hash {
  void (*init)(hbs_hash_state* state);
  /* `data` may have any alignment, and may be null when `size` is 0. */
  void (*update)(hbs_hash_state* state, const uint8_t* data, size_t size);
  /* Writes the first `size` bytes of the digest, at most 64 (SHA-256: 32). Spends the state. */
  void (*finish)(hbs_hash_state* state, uint8_t* digest, size_t size);
  size_t block_size; /* For a sponge, its rate in bytes. */
} hbs_hash;

extern const hbs_hash hbs_sha256;

/* The compression function of FIPS 180-4, Section 6.2.2, on `count` >= 1 blocks at any alignment.
 * A port may supply its own in place of sha256_blocks.c. */
void hbs_sha256_blocks(uint32_t h[8], const uint8_t* blocks, size_t count);
extern const uint32_t hbs_sha256_iv[8];
extern const uint32_t hbs_sha256_k[64];

#if HBS_WITH_SHA512
extern const hbs_hash hbs_sha512;
void hbs_sha512_blocks(uint64_t h[8], const uint8_t* blocks, size_t count);
extern const uint64_t hbs_sha512_iv[8];
extern const uint64_t hbs_sha512_k[80];
#endif

#if HBS_WITH_SHAKE
extern const hbs_hash hbs_shake128;
extern const hbs_hash hbs_shake256;
void hbs_keccak_f1600(uint64_t lanes[25]);
extern const uint64_t hbs_keccak_round_constants[24];
#endif

HBS_END_C

#endif

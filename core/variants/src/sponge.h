/* What Gimli-Hash and the Keccak-p[800] hashes share: a sponge on little-endian 32-bit words. */
#ifndef HBS_VARIANTS_SPONGE_H
#define HBS_VARIANTS_SPONGE_H

#include "hbs/hash.h"

typedef void hbs_permutation(uint32_t* words);

void hbs_sponge_init(hbs_hash_state* state);

/* `rate` is in bytes, and a multiple of 4. */
void hbs_sponge_absorb(hbs_sponge32_state* sponge, hbs_permutation* permute, uint32_t rate,
                       const uint8_t* data, size_t size);

/* The caller has padded. Permutes before each block of output. */
void hbs_sponge_squeeze(hbs_sponge32_state* sponge, hbs_permutation* permute, uint32_t rate,
                        uint8_t* out, size_t size);

static inline void hbs_sponge_xor_byte(hbs_sponge32_state* sponge, uint32_t at, uint8_t byte) {
  sponge->words[at / 4] ^= (uint32_t)byte << 8 * (at % 4);
}

static inline uint32_t hbs_rotate_left(uint32_t word, unsigned bits) {
  return word << (bits % 32) | word >> ((32 - bits) % 32);
}

#endif

/* The fixed-length SHA-256 inputs of both schemes, as big-endian words with their padding. */
#ifndef HBS_RISCV_BLOCKS_H
#define HBS_RISCV_BLOCKS_H

#include "hbs/engine.h"

#define VALUE_WORDS 8 /* Of a hash value, a seed or an address. */
#define BLOCK_WORDS 16
#define PADDING_MARK UINT32_C(0x80000000)

/* RFC 8391, Section 5.1. */
#define DOMAIN_F 0
#define DOMAIN_H 1
#define DOMAIN_PRF 3
#define DOMAIN_PRF_KEYGEN 4 /* SP 800-208, Section 5. */

/* Words of ADRS (RFC 8391, Section 2.5). */
#define CHAIN_ADDRESS 5
#define HASH_ADDRESS 6
#define KEY_AND_MASK 7

#define UNROLLED _Pragma("GCC unroll 16")

static inline bool is_sha256_xmss(const hbs_params* params) {
#if HBS_WITH_XMSS
  return params->construction == &hbs_xmss_construction && params->hash == &hbs_sha256 &&
         params->n == 32 && params->prefix_size == 32;
#else
  (void)params;
  return false;
#endif
}

static inline bool is_sha256_lms(const hbs_params* params) {
#if HBS_WITH_LMS
  return params->construction == &hbs_lms_construction && params->hash == &hbs_sha256 &&
         (params->n == 32 || params->n == 24);
#else
  (void)params;
  return false;
#endif
}

/* Between words and their big-endian bytes, which may have any alignment. */
void hbs_riscv_load(uint32_t* words, const uint8_t* bytes, size_t count);
void hbs_riscv_store(uint8_t* bytes, const uint32_t* words, size_t count);

/* ADRS of an XMSS chain, with the hash address and keyAndMask 0. */
static inline void chain_address(uint32_t address[VALUE_WORDS], const hbs_tree* tree, uint32_t leaf,
                                 uint32_t chain) {
  address[0] = tree->layer;
  address[1] = (uint32_t)(tree->address >> 32);
  address[2] = (uint32_t)tree->address;
  address[3] = 0; /* The type of a one-time key's address. */
  address[4] = leaf;
  address[CHAIN_ADDRESS] = chain;
  address[HASH_ADDRESS] = 0;
  address[KEY_AND_MASK] = 0;
}

/* Pads the second half of the last block of a 768-bit input. */
static inline void pad_768(uint32_t block[BLOCK_WORDS]) {
  block[8] = PADDING_MARK;
  UNROLLED for (int i = 9; i < 15; i++) block[i] = 0;
  block[15] = 768;
}

/* The block that follows a 1024-bit input. */
extern const uint32_t hbs_riscv_padding_1024[BLOCK_WORDS];

/* A step of an LMS chain hashes I || u32str(q) || u16str(i) || u8str(j) || tmp (RFC 8554,
 * Algorithm 4b), which is one block. This writes the words that no step of the leaf changes, */
#define LMS_FIXED_WORDS 5
static inline void lms_block_begin(uint32_t block[BLOCK_WORDS], const hbs_tree* tree,
                                   uint32_t leaf) {
  hbs_riscv_load(block, tree->seed, HBS_LMS_ID_SIZE / 4);
  block[4] = leaf;
  block[12] = block[13] = block[14] = 0;
  block[15] = 8 * (23 + (uint32_t)tree->params.n);
}

/* and this the others. `value` has `words` words, 6 or 8, and lies 3 bytes into a word. */
static inline void lms_block_step(uint32_t block[BLOCK_WORDS], uint32_t chain, uint32_t position,
                                  const uint32_t value[VALUE_WORDS], size_t words) {
  uint32_t carried = chain << 16 | position << 8;
  UNROLLED for (size_t i = 0; i < VALUE_WORDS; i++) {
    if (i == 6 && words == 6) break;
    block[LMS_FIXED_WORDS + i] = carried | value[i] >> 24;
    carried = value[i] << 8;
  }
  block[LMS_FIXED_WORDS + words] = carried | PADDING_MARK >> 24;
}

#endif

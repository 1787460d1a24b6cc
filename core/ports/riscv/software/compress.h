/* SHA-256's compression function in RV32I assembly, able to skip rounds that are already done. */
#ifndef HBS_RV32_COMPRESS_H
#define HBS_RV32_COMPRESS_H

#include "common/blocks.h"

/* A compression that has run `rounds` rounds, 0 to 15. Those depend only on the chaining value and
 * the first `rounds` words, so blocks that share them can share this. compress.S has its offsets.
 */
typedef struct hbs_head_start {
  /* The working variables change names rather than places: `a` is at -rounds mod 8, then `b`... */
  uint32_t working[8];
  uint32_t b_xor_c;
  uint32_t rounds;
} hbs_head_start;

/* Compresses `block` from `chaining`, which may be `out`, going on from `start` unless it is null.
 */
void hbs_rv32_compress(uint32_t out[8], const uint32_t chaining[8],
                       const uint32_t block[BLOCK_WORDS], const hbs_head_start* start);

#endif

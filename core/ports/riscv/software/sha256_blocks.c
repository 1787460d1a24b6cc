/* Takes the place of the verifier's portable compression function. */
#include "software/compress.h"

void hbs_sha256_blocks(uint32_t h[8], const uint8_t* blocks, size_t count) {
  for (; count > 0; count--, blocks += 4 * BLOCK_WORDS) {
    uint32_t block[BLOCK_WORDS];
    hbs_riscv_load(block, blocks, BLOCK_WORDS);
    hbs_rv32_compress(h, h, block, NULL);
  }
}

#include "common/blocks.h"

const uint32_t hbs_riscv_padding_1024[BLOCK_WORDS] = {PADDING_MARK, [15] = 1024};

void hbs_riscv_load(uint32_t* words, const uint8_t* bytes, size_t count) {
  for (const uint32_t* end = words + count; words != end; words++, bytes += 4) {
    *words =
        (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
  }
}

void hbs_riscv_store(uint8_t* bytes, const uint32_t* words, size_t count) {
  for (const uint32_t* end = words + count; words != end; words++, bytes += 4) {
    const uint32_t word = *words;
    bytes[0] = (uint8_t)(word >> 24);
    bytes[1] = (uint8_t)(word >> 16);
    bytes[2] = (uint8_t)(word >> 8);
    bytes[3] = (uint8_t)word;
  }
}

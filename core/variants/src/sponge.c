#include "sponge.h"

#include <string.h>

void hbs_sponge_init(hbs_hash_state* state) { memset(&state->sponge32, 0, sizeof state->sponge32); }

static uint32_t load_little_endian(const uint8_t* bytes) {
  return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

void hbs_sponge_absorb(hbs_sponge32_state* sponge, hbs_permutation* permute, uint32_t rate,
                       const uint8_t* data, size_t size) {
  uint32_t at = sponge->position;
  while (size > 0) {
    uint32_t taken = 1;
    if (at % 4 == 0 && size >= 4) {
      sponge->words[at / 4] ^= load_little_endian(data);
      taken = 4;
    } else {
      hbs_sponge_xor_byte(sponge, at, *data);
    }
    data += taken;
    size -= taken;
    at += taken;
    if (at == rate) {
      permute(sponge->words);
      at = 0;
    }
  }
  sponge->position = at;
}

void hbs_sponge_squeeze(hbs_sponge32_state* sponge, hbs_permutation* permute, uint32_t rate,
                        uint8_t* out, size_t size) {
  while (size > 0) {
    const size_t count = size < rate ? size : rate;
    size_t at = 0;
    permute(sponge->words);
    for (; at + 4 <= count; at += 4) {
      const uint32_t word = sponge->words[at / 4];
      out[at] = (uint8_t)word;
      out[at + 1] = (uint8_t)(word >> 8);
      out[at + 2] = (uint8_t)(word >> 16);
      out[at + 3] = (uint8_t)(word >> 24);
    }
    for (; at < count; at++) out[at] = (uint8_t)(sponge->words[at / 4] >> 8 * (at % 4));
    out += count;
    size -= count;
  }
}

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
      taken = size < rate - at ? (uint32_t)(size - size % 4) : rate - at;
      uint32_t* word = &sponge->words[at / 4];
      for (const uint8_t* end = data + taken; data != end; data += 4) {
        *word++ ^= load_little_endian(data);
      }
    } else {
      hbs_sponge_xor_byte(sponge, at, *data++);
    }
    size -= taken;
    at += taken;
    if (at == rate) {
      permute(sponge->words);
      at = 0;
    }
  }
  sponge->position = at;
}

static void copy_bytes(const uint32_t* words, uint8_t* out, size_t size) {
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  memcpy(out, words, size);
#else
  for (size_t at = 0; at < size; at++) out[at] = (uint8_t)(words[at / 4] >> 8 * (at % 4));
#endif
}

void hbs_sponge_squeeze(hbs_sponge32_state* sponge, hbs_permutation* permute, uint32_t rate,
                        uint8_t* out, size_t size) {
  while (size > 0) {
    const size_t count = size < rate ? size : rate;
    permute(sponge->words);
    copy_bytes(sponge->words, out, count);
    out += count;
    size -= count;
  }
}

/* The three library functions that the verifier needs, so that the images here link no C library
 * and their sizes count everything. Firmware that has its own does not need this file. */
#include <stddef.h>
#include <stdint.h>

/* A Cortex-M4 loads and stores single words at any address. */
typedef uint32_t any_word __attribute__((aligned(1), may_alias));

/* Four words at a time is twice as fast, but the small profile has no flash to spare for it. */
#if defined(HBS_SMALL) && HBS_SMALL
#define BY_FOURS 0
#else
#define BY_FOURS 1
#endif

__attribute__((always_inline)) static inline void store_four(uint8_t* to, uint32_t a, uint32_t b,
                                                             uint32_t c, uint32_t d) {
  any_word* words = (any_word*)to;
  words[0] = a, words[1] = b, words[2] = c, words[3] = d;
}

void* memcpy(void* to, const void* from, size_t size) {
  uint8_t* out = to;
  const uint8_t* in = from;
  for (; BY_FOURS && size >= 16; size -= 16, out += 16, in += 16) {
    const any_word* words = (const any_word*)in;
    store_four(out, words[0], words[1], words[2], words[3]);
  }
  for (; size >= 4; size -= 4, out += 4, in += 4) {
    *(any_word*)out = *(const any_word*)in;
  }
  while (size-- != 0) *out++ = *in++;
  return to;
}

void* memset(void* to, int byte, size_t size) {
  uint8_t* out = to;
  const uint32_t word = (uint8_t)byte * 0x01010101U;
  for (; BY_FOURS && size >= 16; size -= 16, out += 16) store_four(out, word, word, word, word);
  for (; size >= 4; size -= 4, out += 4) {
    *(any_word*)out = word;
  }
  while (size-- != 0) *out++ = (uint8_t)byte;
  return to;
}

int memcmp(const void* a, const void* b, size_t size) {
  for (const uint8_t *x = a, *y = b; size != 0; size--, x++, y++) {
    if (*x != *y) return *x - *y;
  }
  return 0;
}

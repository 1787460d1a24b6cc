/* The three library functions that the verifier needs, so that the images here link no C library
 * and their sizes count everything. Firmware that has its own does not need this file. */
#include <stddef.h>
#include <stdint.h>

/* A Cortex-M4 loads and stores single words at any address. */
typedef uint32_t any_word __attribute__((aligned(1), may_alias));

void* memcpy(void* to, const void* from, size_t size) {
  uint8_t* out = to;
  const uint8_t* in = from;
  for (; size >= 4; size -= 4, out += 4, in += 4) {
    *(any_word*)out = *(const any_word*)in;
  }
  while (size-- != 0) *out++ = *in++;
  return to;
}

void* memset(void* to, int byte, size_t size) {
  uint8_t* out = to;
  for (; size >= 4; size -= 4, out += 4) {
    *(any_word*)out = (uint8_t)byte * 0x01010101U;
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

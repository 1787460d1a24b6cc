/* All that the verifier needs of a C library, which Debian's cross compiler comes without. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) aliasing_word;

void* memcpy(void* restrict to, const void* restrict from, size_t size) {
  uint8_t* out = to;
  const uint8_t* in = from;
  if (((uintptr_t)out | (uintptr_t)in) % 4 == 0) {
    for (; size >= 4; size -= 4, out += 4, in += 4)
      *(aliasing_word*)out = *(const aliasing_word*)in;
  }
  for (const uint8_t* end = in + size; in != end;) *out++ = *in++;
  return to;
}

void* memset(void* to, int byte, size_t size) {
  for (uint8_t *out = to, *end = out + size; out != end;) *out++ = (uint8_t)byte;
  return to;
}

int memcmp(const void* left, const void* right, size_t size) {
  const uint8_t *a = left, *b = right;
  for (size_t i = 0; i < size; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

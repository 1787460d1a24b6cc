/* Moving bytes to and from the accelerator, and ending a sequence of commands. */
#include "drivers/engines.h"

typedef uint32_t __attribute__((may_alias)) aliasing_word;

static bool is_aligned(const uint8_t* bytes) { return (uintptr_t)bytes % 4 == 0; }

void hbs_accelerator_put(volatile uint32_t* to, const uint8_t* from, size_t count) {
  const uint8_t* end = from + 4 * count;
  if (is_aligned(from)) {
    for (; from != end; from += 4) *to++ = *(const aliasing_word*)from;
    return;
  }
  for (; from != end; from += 4) {
    *to++ = from[0] | (uint32_t)from[1] << 8 | (uint32_t)from[2] << 16 | (uint32_t)from[3] << 24;
  }
}

void hbs_accelerator_get(uint8_t* to, const volatile uint32_t* from, size_t count) {
  const uint8_t* end = to + 4 * count;
  if (is_aligned(to)) {
    for (; to != end; to += 4) *(aliasing_word*)to = *from++;
    return;
  }
  for (; to != end; to += 4) {
    const uint32_t word = *from++;
    UNROLLED for (int i = 0; i < 4; i++) to[i] = (uint8_t)(word >> 8 * i);
  }
}

void hbs_accelerator_clear(hbs_accelerator* accelerator) {
  accelerator->registers[CLEAR] = 1;
  accelerator->has_prefix = false;
}

hbs_status hbs_accelerator_conclude(hbs_accelerator* accelerator, bool ran) {
  if (ran && accelerator->registers[STATUS] == STATUS_FINISHED) return HBS_READY;
  hbs_accelerator_clear(accelerator);
  return HBS_HASH_FAILED;
}

/* Integers in byte strings at any alignment, and the only library calls that the verifier makes. */
#ifndef HBS_BYTES_H
#define HBS_BYTES_H

#include <stddef.h>
#include <stdint.h>

#include "contracts.h"

#if __STDC_HOSTED__
#include <string.h>
#else
/* A freestanding compiler has no <string.h>, yet requires the program to supply these. */
void* memcpy(void* to, const void* from, size_t size);
void* memset(void* to, int byte, size_t size);
int memcmp(const void* a, const void* b, size_t size);
#endif

#ifdef __GNUC__
/* At -Os, GCC would call these helpers although each becomes one or two instructions. Some builds
 * have no use for one or another. */
#define HBS_INLINE static inline __attribute__((always_inline, unused))
/* Keeps a large frame out of a caller that also makes deep calls. */
#define HBS_NOINLINE __attribute__((noinline))
#else
#define HBS_INLINE static inline
#define HBS_NOINLINE
#endif

/*@ requires in_bounds(p, 4); assigns \nothing; */
HBS_INLINE uint32_t load_be32(const uint8_t* p) {
  return (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
}

HBS_INLINE void store_be32(uint8_t* p, uint32_t value) {
#if defined(__GNUC__) && defined(__ARMEL__) && defined(__ARM_FEATURE_UNALIGNED)
  value = __builtin_bswap32(value); /* GCC merges the loads above by itself, but not the stores. */
  __builtin_memcpy(p, &value, sizeof value);
#else
  p[0] = (uint8_t)(value >> 24);
  p[1] = (uint8_t)(value >> 16);
  p[2] = (uint8_t)(value >> 8);
  p[3] = (uint8_t)value;
#endif
}

HBS_INLINE uint16_t load_le16(const uint8_t* p) { return (uint16_t)((uint32_t)p[1] << 8 | p[0]); }

/*@ requires readable(p, 4); assigns \nothing; */
HBS_INLINE uint32_t load_le32(const uint8_t* p) {
  return (uint32_t)p[3] << 24 | (uint32_t)p[2] << 16 | (uint32_t)p[1] << 8 | p[0];
}

#endif

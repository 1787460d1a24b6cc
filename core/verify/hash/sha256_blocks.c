/* The SHA-256 compression function (FIPS 180-4, Section 6.2.2), in a file that a port can replace.
 */
#include "../src/bytes.h"
#include "hbs/hash.h"

/* Unrolled 16 times, the schedule's indices are constants and the variables never move. */
#if defined(__GNUC__) && !HBS_SMALL
#define UNROLL_16 _Pragma("GCC unroll 16")
#else
#define UNROLL_16
#endif

HBS_INLINE uint32_t rotr32(uint32_t x, unsigned bits) { return x >> bits | x << (32 - bits); }

/*@ requires \valid(state + (0 .. 7)) && \initialized(state + (0 .. 7));
    requires readable(block, 64);
    assigns state[0 .. 7] \from state[0 .. 7], block[0 .. 63];
    ensures \initialized(state + (0 .. 7)); */
HBS_INLINE void sha256_compress(uint32_t state[8], const uint8_t* block) {
  uint32_t w[16]; /* The last 16 words of the schedule. */
  for (size_t t = 0; t < 16; t++) w[t] = load_be32(block + 4 * t);
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
  uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
  for (size_t first = 0; first < 64; first += 16) {
    UNROLL_16 for (size_t t = 0; t < 16; t++) {
      if (first != 0) {
        const uint32_t x = w[(t + 1) % 16], y = w[(t + 14) % 16];
        w[t] += (rotr32(x, 7) ^ rotr32(x, 18) ^ x >> 3) + w[(t + 9) % 16] +
                (rotr32(y, 17) ^ rotr32(y, 19) ^ y >> 10);
      }
      const uint32_t t1 = h + (rotr32(e, 6) ^ rotr32(e, 11) ^ rotr32(e, 25)) + (g ^ (e & (f ^ g))) +
                          hbs_sha256_k[first + t] + w[t];
      const uint32_t t2 =
          (rotr32(a, 2) ^ rotr32(a, 13) ^ rotr32(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));
      h = g, g = f, f = e, e = d + t1;
      d = c, c = b, b = a, a = t1 + t2;
    }
  }
  state[0] += a, state[1] += b, state[2] += c, state[3] += d;
  state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

/*@ requires \valid(state + (0 .. 7)) && \initialized(state + (0 .. 7));
    requires readable(blocks, 64 * count);
    requires \separated(blocks + (0 .. 64 * count - 1), state + (0 .. 7));
    assigns state[0 .. 7];
    ensures \initialized(state + (0 .. 7)); */
void hbs_sha256_blocks(uint32_t state[8], const uint8_t* blocks, size_t count) {
  /*@ loop invariant readable(blocks, 64 * count) && \initialized(state + (0 .. 7));
      loop invariant \separated(blocks + (0 .. 64 * count - 1), state + (0 .. 7));
      loop assigns count, blocks, state[0 .. 7];
      loop variant count; */
  for (; count != 0; count--, blocks += 64) sha256_compress(state, blocks);
}

/* SHAKE128 and SHAKE256 (FIPS 202) on keccak1600.S, in place of core/verify/hash/shake.c.
 *
 * The state's lanes stay interleaved: a lane's even bits are its low word, and its odd bits its
 * high word. So only the bytes that go in and come out are ever converted. */
#include <stdbool.h>

#include "hbs/hash.h"

#if HBS_WITH_SHAKE

#define RATE_128 168
#define RATE_256 136
#define ROW_SIZE 40
#define INLINE static inline __attribute__((always_inline))

void hbs_m4_keccak_rounds(uint64_t lanes[25], bool row_0_only);

/* A lane's two words, as they lie in little-endian memory at any alignment. */
typedef struct __attribute__((packed, may_alias)) words {
  uint32_t low;
  uint32_t high;
} words;

/* Exchanges the bits of `high` under `mask` with those of `low` that lie `shift` places higher. */
INLINE words exchange(words lane, unsigned shift, uint32_t mask) {
  const uint32_t differing = (lane.low >> shift ^ lane.high) & mask;
  return (words){lane.low ^ differing << shift, lane.high ^ differing};
}

/* A bit's place is a number of six bits, of which the highest chooses the word. Each exchange swaps
 * that one with another of them, and the five together rotate the number by one. */
INLINE uint64_t interleave(words lane) {
  lane = exchange(lane, 16, 0x0000FFFF);
  lane = exchange(lane, 8, 0x00FF00FF);
  lane = exchange(lane, 4, 0x0F0F0F0F);
  lane = exchange(lane, 2, 0x33333333);
  lane = exchange(lane, 1, 0x55555555);
  return (uint64_t)lane.high << 32 | lane.low;
}

INLINE words deinterleave(uint64_t interleaved) {
  words lane = {(uint32_t)interleaved, (uint32_t)(interleaved >> 32)};
  lane = exchange(lane, 1, 0x55555555);
  lane = exchange(lane, 2, 0x33333333);
  lane = exchange(lane, 4, 0x0F0F0F0F);
  lane = exchange(lane, 8, 0x00FF00FF);
  return exchange(lane, 16, 0x0000FFFF);
}

void hbs_keccak_f1600(uint64_t lanes[25]) {
  for (size_t i = 0; i < 25; i++) lanes[i] = interleave(*(const words*)&lanes[i]);
  hbs_m4_keccak_rounds(lanes, false);
  for (size_t i = 0; i < 25; i++) *(words*)&lanes[i] = deinterleave(lanes[i]);
}

static void init(hbs_hash_state* state) {
#pragma GCC unroll 25
  for (size_t i = 0; i < 25; i++) ((volatile uint64_t*)state->keccak.lanes)[i] = 0; /* No memset. */
  state->keccak.position = 0;
}

/* The lane that has these bytes, fewer than 8, from byte `first` on, and zeros elsewhere. */
INLINE words part_of_lane(size_t first, const uint8_t* data, size_t size) {
  words lane = {0, 0};
  for (uint8_t* out = (uint8_t*)&lane + first; size != 0; size--) *out++ = *data++;
  return lane;
}

static void absorb(hbs_keccak_state* sponge, const uint8_t* data, size_t size, size_t rate) {
  size_t position = sponge->position;
  while (size != 0) {
    uint64_t* lane = &sponge->lanes[position / 8];
    size_t part;
    if (position % 8 == 0 && size >= 8) {
      part = size < rate - position ? size - size % 8 : rate - position;
      for (const uint8_t* end = data + part; data != end; data += 8) {
        *lane++ ^= interleave(*(const words*)data);
      }
    } else {
      part = size < 8 - position % 8 ? size : 8 - position % 8;
      *lane ^= interleave(part_of_lane(position % 8, data, part));
      data += part;
    }
    size -= part;
    position += part;
    if (position == rate) {
      hbs_m4_keccak_rounds(sponge->lanes, false);
      position = 0;
    }
  }
  sponge->position = position;
}

/* Section 6.2: the suffix 1111, then pad10*1. Of the byte 0x1F, the even bits are 7 and the odd 3.
 */
static void squeeze(hbs_keccak_state* sponge, uint8_t* digest, size_t size, size_t rate) {
  const uint32_t shift = 4 * (sponge->position % 8);
  sponge->lanes[sponge->position / 8] ^= (uint64_t)(3U << shift) << 32 | 7U << shift;
  sponge->lanes[rate / 8 - 1] ^= UINT64_C(1) << 63;
  hbs_m4_keccak_rounds(sponge->lanes, size <= ROW_SIZE);

  const uint64_t* lane = sponge->lanes;
  for (; size >= 8; size -= 8, digest += 8) *(words*)digest = deinterleave(*lane++);
  if (size == 0) return;
  const words last = deinterleave(*lane);
  for (size_t i = 0; i < size; i++) digest[i] = ((const uint8_t*)&last)[i];
}

static void update_128(hbs_hash_state* state, const uint8_t* data, size_t size) {
  absorb(&state->keccak, data, size, RATE_128);
}

static void update_256(hbs_hash_state* state, const uint8_t* data, size_t size) {
  absorb(&state->keccak, data, size, RATE_256);
}

static void finish_128(hbs_hash_state* state, uint8_t* digest, size_t size) {
  squeeze(&state->keccak, digest, size, RATE_128);
}

static void finish_256(hbs_hash_state* state, uint8_t* digest, size_t size) {
  squeeze(&state->keccak, digest, size, RATE_256);
}

const hbs_hash hbs_shake128 = {init, update_128, finish_128, RATE_128};
const hbs_hash hbs_shake256 = {init, update_256, finish_256, RATE_256};

#endif

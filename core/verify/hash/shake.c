/* SHAKE128 and SHAKE256 (FIPS 202), with no more output than one block. */
#include "../src/bytes.h"
#include "hbs/hash.h"

#if HBS_WITH_SHAKE

#define RATE_128 168
#define RATE_256 136

/* Unrolling turns every index and rotation below into a constant. */
#if defined(__GNUC__) && !HBS_SMALL
#define UNROLL_25 _Pragma("GCC unroll 25")
#else
#define UNROLL_25
#endif

const uint64_t hbs_keccak_round_constants[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

HBS_INLINE uint64_t rotl(uint64_t x, unsigned bits) { return x << bits | x >> (64 - bits) % 64; }

/* Section 3.2. */
/*@ requires \valid(lanes + (0 .. 24)) && \initialized(lanes + (0 .. 24));
    assigns lanes[0 .. 24];
    ensures \initialized(lanes + (0 .. 24)); */
void hbs_keccak_f1600(uint64_t lanes[25]) {
  static const uint8_t rho[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                  25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
  for (size_t round = 0; round < 24; round++) {
    uint64_t parity[5];
    uint64_t moved[25];
    UNROLL_25 for (size_t x = 0; x < 5; x++) {
      parity[x] = lanes[x] ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20];
    }
    UNROLL_25 for (size_t x = 0; x < 5; x++) { /* Theta, rho and pi. */
      const uint64_t theta = parity[(x + 4) % 5] ^ rotl(parity[(x + 1) % 5], 1);
      UNROLL_25 for (size_t y = 0; y < 5; y++) {
        moved[y + 5 * ((2 * x + 3 * y) % 5)] = rotl(lanes[x + 5 * y] ^ theta, rho[x + 5 * y]);
      }
    }
    UNROLL_25 for (size_t i = 0; i < 25; i++) { /* Chi. */
      const uint64_t* row = moved + (i - i % 5);
      lanes[i] = moved[i] ^ (~row[(i + 1) % 5] & row[(i + 2) % 5]);
    }
    lanes[0] ^= hbs_keccak_round_constants[round];
  }
}

/*@ predicate sponge_is_open(hbs_keccak_state* sponge, integer rate) =
      \valid(sponge) && \initialized(sponge->lanes + (0 .. 24)) &&
      \initialized(&sponge->position) && (rate == 136 || rate == 168) && sponge->position < rate;

    predicate can_absorb(hbs_keccak_state* sponge, integer rate, uint8_t* data, integer size) =
      sponge_is_open(sponge, rate) && readable(data, size) &&
      \separated(data + (0 .. size - 1), sponge); */

/*@ ensures sponge_is_open(&state->keccak, 136); */
static void shake_init(hbs_hash_state* state) { memset(&state->keccak, 0, sizeof state->keccak); }

/*@ requires \valid(sponge) && \initialized(sponge->lanes + (0 .. 24)) && position < 200;
    assigns sponge->lanes[0 .. 24];
    ensures \initialized(sponge->lanes + (0 .. 24)); */
static void xor_byte(hbs_keccak_state* sponge, size_t position, uint8_t byte) {
  sponge->lanes[position / 8] ^= (uint64_t)byte << 8 * (position % 8);
}

/*@ requires can_absorb(sponge, rate, data, size);
    assigns *sponge;
    ensures sponge_is_open(sponge, rate); */
static void absorb(hbs_keccak_state* sponge, size_t rate, const uint8_t* data, size_t size) {
  size_t position = sponge->position;
  /*@ loop invariant readable(data, size) && position < rate;
      loop invariant \initialized(sponge->lanes + (0 .. 24));
      loop invariant \separated(data + (0 .. size - 1), sponge);
      loop assigns data, size, position, sponge->lanes[0 .. 24];
      loop variant size; */
  while (size != 0) {
    const size_t part = position % 8 == 0 && size >= 8 ? 8 : 1;
    if (part == 8) {
      sponge->lanes[position / 8] ^= (uint64_t)load_le32(data + 4) << 32 | load_le32(data);
    } else {
      xor_byte(sponge, position, *data);
    }
    data += part;
    size -= part;
    position += part;
    if (position == rate) {
      hbs_keccak_f1600(sponge->lanes);
      position = 0;
    }
  }
  sponge->position = (uint32_t)position;
}

/* Section 6.2: the suffix 1111, then pad10*1. */
/*@ requires sponge_is_open(sponge, rate) && (size == 24 || size == 32 || size == 64);
    requires writable(digest, size);
    ensures readable(digest, size); */
static void squeeze(hbs_keccak_state* sponge, size_t rate, uint8_t* digest, size_t size) {
  xor_byte(sponge, sponge->position, 0x1F);
  xor_byte(sponge, rate - 1, 0x80);
  hbs_keccak_f1600(sponge->lanes);
  for (size_t i = 0; i < size; i++) digest[i] = (uint8_t)(sponge->lanes[i / 8] >> 8 * (i % 8));
}

/*@ requires \valid(state) && can_absorb(&state->keccak, 168, data, size);
    ensures sponge_is_open(&state->keccak, 168); */
static void update_128(hbs_hash_state* state, const uint8_t* data, size_t size) {
  absorb(&state->keccak, RATE_128, data, size);
}

/*@ requires \valid(state) && can_absorb(&state->keccak, 136, data, size);
    ensures sponge_is_open(&state->keccak, 136); */
static void update_256(hbs_hash_state* state, const uint8_t* data, size_t size) {
  absorb(&state->keccak, RATE_256, data, size);
}

static void finish_128(hbs_hash_state* state, uint8_t* digest, size_t size) {
  squeeze(&state->keccak, RATE_128, digest, size);
}

static void finish_256(hbs_hash_state* state, uint8_t* digest, size_t size) {
  squeeze(&state->keccak, RATE_256, digest, size);
}

const hbs_hash hbs_shake128 = {shake_init, update_128, finish_128, RATE_128};
const hbs_hash hbs_shake256 = {shake_init, update_256, finish_256, RATE_256};

#endif

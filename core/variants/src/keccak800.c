/* Keccak-p[800, rounds] of FIPS 202, Section 3.3, and sponges on it with the padding pad10*1. */
#include "hbs/variants.h"
#include "sponge.h"

#ifndef HBS_OWN_PERMUTATIONS /* A port may supply hbs_keccak_p800(). */

#define FULL_ROUNDS 22

/* The low halves of those of Keccak-f[1600]. */
static const uint32_t round_constants[FULL_ROUNDS] = {
    0x00000001, 0x00008082, 0x0000808a, 0x80008000, 0x0000808b, 0x80000001, 0x80008081, 0x00008009,
    0x0000008a, 0x00000088, 0x80008009, 0x8000000a, 0x8000808b, 0x0000008b, 0x00008089, 0x00008003,
    0x00008002, 0x00000080, 0x0000800a, 0x8000000a, 0x80008081, 0x00008080};

/* Lane x + 5y of `in` after theta and rho, whose offsets are those of FIPS 202, Table 2. */
#define LANE(x, y, offset) hbs_rotate_left(in[(x) + 5 * (y)] ^ theta[x], offset)
#define PARITY(x) (in[x] ^ in[(x) + 5] ^ in[(x) + 10] ^ in[(x) + 15] ^ in[(x) + 20])

static inline void chi(uint32_t* row, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e) {
  row[0] = a ^ (~b & c);
  row[1] = b ^ (~c & d);
  row[2] = c ^ (~d & e);
  row[3] = d ^ (~e & a);
  row[4] = e ^ (~a & b);
}

static void one_round(const uint32_t* restrict in, uint32_t* restrict out, uint32_t constant) {
  const uint32_t parity[5] = {PARITY(0), PARITY(1), PARITY(2), PARITY(3), PARITY(4)};
  const uint32_t theta[5] = {
      parity[4] ^ hbs_rotate_left(parity[1], 1), parity[0] ^ hbs_rotate_left(parity[2], 1),
      parity[1] ^ hbs_rotate_left(parity[3], 1), parity[2] ^ hbs_rotate_left(parity[4], 1),
      parity[3] ^ hbs_rotate_left(parity[0], 1)};
  /* Pi decides which lanes meet in each row. */
  chi(out, LANE(0, 0, 0), LANE(1, 1, 300), LANE(2, 2, 171), LANE(3, 3, 21), LANE(4, 4, 78));
  chi(out + 5, LANE(3, 0, 28), LANE(4, 1, 276), LANE(0, 2, 3), LANE(1, 3, 45), LANE(2, 4, 253));
  chi(out + 10, LANE(1, 0, 1), LANE(2, 1, 6), LANE(3, 2, 153), LANE(4, 3, 136), LANE(0, 4, 210));
  chi(out + 15, LANE(4, 0, 91), LANE(0, 1, 36), LANE(1, 2, 10), LANE(2, 3, 15), LANE(3, 4, 120));
  chi(out + 20, LANE(2, 0, 190), LANE(3, 1, 55), LANE(4, 2, 231), LANE(0, 3, 105), LANE(1, 4, 66));
  out[0] ^= constant;
}

void hbs_keccak_p800(uint32_t lanes[25], unsigned rounds) {
  uint32_t other[25];
  for (unsigned round = FULL_ROUNDS - rounds; round < FULL_ROUNDS; round += 2) {
    one_round(lanes, other, round_constants[round]);
    one_round(other, lanes, round_constants[round + 1]);
  }
}

#endif

static void permute_22(uint32_t* lanes) { hbs_keccak_p800(lanes, 22); }
static void permute_12(uint32_t* lanes) { hbs_keccak_p800(lanes, 12); }

static void pad_and_squeeze(hbs_sponge32_state* sponge, hbs_permutation* permute, uint32_t rate,
                            uint8_t* digest, size_t size) {
  hbs_sponge_xor_byte(sponge, sponge->position, 0x01);
  hbs_sponge_xor_byte(sponge, rate - 1, 0x80);
  hbs_sponge_squeeze(sponge, permute, rate, digest, size);
}

#define DEFINE_HASH(name, permute, rate)                                               \
  static void name##_update(hbs_hash_state* state, const uint8_t* data, size_t size) { \
    hbs_sponge_absorb(&state->sponge32, permute, rate, data, size);                    \
  }                                                                                    \
  static void name##_finish(hbs_hash_state* state, uint8_t* digest, size_t size) {     \
    pad_and_squeeze(&state->sponge32, permute, rate, digest, size);                    \
  }                                                                                    \
  const hbs_hash name = {hbs_sponge_init, name##_update, name##_finish, rate}

DEFINE_HASH(hbs_keccak800_22, permute_22, 68);
DEFINE_HASH(hbs_keccak800_12, permute_12, 68);
DEFINE_HASH(hbs_keccak800_22_rate64, permute_22, 64);
DEFINE_HASH(hbs_keccak800_12_rate64, permute_12, 64);

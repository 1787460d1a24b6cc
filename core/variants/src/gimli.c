/* Gimli (Bernstein et al., CHES 2017) and the Gimli-Hash of its NIST submission. */
#include "hbs/variants.h"
#include "sponge.h"

#define RATE 16
#define STATE_SIZE 48

#ifndef HBS_OWN_PERMUTATIONS /* A port may supply hbs_gimli_permute(). */

#define ROUND_CONSTANT UINT32_C(0x9e377900)

/* The state is 3 rows of 4 words. Only the top row moves between columns. */
typedef struct column {
  uint32_t x, y, z;
} column;

static inline column sp_box(column in) {
  const uint32_t x = hbs_rotate_left(in.x, 24);
  const uint32_t y = hbs_rotate_left(in.y, 9);
  const uint32_t z = in.z;
  const column out = {z ^ y ^ (x & y) << 3, y ^ x ^ (x | z) << 1, x ^ z << 1 ^ (y & z) << 2};
  return out;
}

static inline void swap_tops(column* left, column* right) {
  const uint32_t top = left->x;
  left->x = right->x;
  right->x = top;
}

#define SP_BOXES() (a = sp_box(a), b = sp_box(b), c = sp_box(c), d = sp_box(d))

void hbs_gimli_permute(uint32_t words[12]) {
  column a = {words[0], words[4], words[8]};
  column b = {words[1], words[5], words[9]};
  column c = {words[2], words[6], words[10]};
  column d = {words[3], words[7], words[11]};
  for (uint32_t round = 24; round > 0; round -= 4) {
    SP_BOXES();
    swap_tops(&a, &b); /* The small swap. */
    swap_tops(&c, &d);
    a.x ^= ROUND_CONSTANT | round;
    SP_BOXES();
    SP_BOXES();
    swap_tops(&a, &c); /* The big swap. */
    swap_tops(&b, &d);
    SP_BOXES();
  }
  words[0] = a.x, words[4] = a.y, words[8] = a.z;
  words[1] = b.x, words[5] = b.y, words[9] = b.z;
  words[2] = c.x, words[6] = c.y, words[10] = c.z;
  words[3] = d.x, words[7] = d.y, words[11] = d.z;
}

#endif

static void update(hbs_hash_state* state, const uint8_t* data, size_t size) {
  hbs_sponge_absorb(&state->sponge32, hbs_gimli_permute, RATE, data, size);
}

static void finish(hbs_hash_state* state, uint8_t* digest, size_t size) {
  hbs_sponge32_state* sponge = &state->sponge32;
  hbs_sponge_xor_byte(sponge, sponge->position, 0x01);
  hbs_sponge_xor_byte(sponge, STATE_SIZE - 1, 0x01);
  hbs_sponge_squeeze(sponge, hbs_gimli_permute, RATE, digest, size);
}

const hbs_hash hbs_gimli = {hbs_sponge_init, update, finish, RATE};

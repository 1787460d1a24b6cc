/* The hash tables, by the contracts of hash/: a state is open from init to finish, for one hash. */
#include "any.h"

#define OPEN_FOR(state) ((state)->sponge32.position)

static void update(hbs_hash_state* state, uint32_t hash, const uint8_t* data, size_t size) {
  expect(OPEN_FOR(state) == hash);
  expect_readable(data, size);
}

static void finish(hbs_hash_state* state, uint32_t hash, uint8_t* digest, size_t size) {
  expect(OPEN_FOR(state) == hash);
  FILL(*state);
  Frama_C_make_unknown((char*)digest, size);
}

#define HASH(name, number, allowed_size)                                               \
  static void init_##name(hbs_hash_state* state) { OPEN_FOR(state) = number; }         \
  static void update_##name(hbs_hash_state* state, const uint8_t* data, size_t size) { \
    update(state, number, data, size);                                                 \
  }                                                                                    \
  static void finish_##name(hbs_hash_state* state, uint8_t* digest, size_t size) {     \
    expect(allowed_size);                                                              \
    finish(state, number, digest, size);                                               \
  }                                                                                    \
  const hbs_hash hbs_##name = {init_##name, update_##name, finish_##name, 0}

HASH(sha256, 1, size == 24 || size == 32);
HASH(sha512, 2, size == 64);
HASH(shake128, 3, size == 24 || size == 32 || size == 64);
HASH(shake256, 4, size == 24 || size == 32 || size == 64);

/* Lets m4meter.py judge one permutation or hash, in place of a verifier. */
#include "hbs/variants.h"

/* The first byte of the "key". The second is the rounds, or the size of each piece absorbed. */
enum { KECCAK_1600, KECCAK_800, GIMLI, SHAKE128, SHAKE256, GIMLI_HASH };

/* Returns 0 only if `input` gives `expected`. */
int meter_verify(int scheme, const uint8_t* key, size_t key_size, const uint8_t* input, size_t size,
                 const uint8_t* expected, size_t expected_size) {
  (void)scheme, (void)key_size;
  hbs_hash_state state;
  if (key[0] < SHAKE128) {
    __builtin_memcpy(&state, input, size);
    if (key[0] == KECCAK_1600) hbs_keccak_f1600(state.keccak.lanes);
    if (key[0] == KECCAK_800) hbs_keccak_p800(state.sponge32.words, key[1]);
    if (key[0] == GIMLI) hbs_gimli_permute(state.sponge32.words);
    return __builtin_memcmp(&state, expected, expected_size);
  }

  static const hbs_hash* const hashes[] = {&hbs_shake128, &hbs_shake256, &hbs_gimli};
  const hbs_hash* hash = hashes[key[0] - SHAKE128];
  hash->init(&state);
  for (size_t at = 0; at < size; at += key[1]) {
    hash->update(&state, input + at, size - at < key[1] ? size - at : key[1]);
  }
  uint8_t digest[1 + 64 + 1] = {0}; /* At an odd address, with a byte after it that must stay 0. */
  hash->finish(&state, digest + 1, expected_size);
  return digest[1 + expected_size] != 0 || __builtin_memcmp(digest + 1, expected, expected_size);
}

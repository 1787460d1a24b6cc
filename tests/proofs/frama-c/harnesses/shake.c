/* init and finish of both SHAKE functions, and through them the permutation on any lanes. */
#include "any.h"

int main(void) {
  static const size_t sizes[] = {24, 32, 64};
  const hbs_hash* hash = EITHER ? &hbs_shake128 : &hbs_shake256;
  hbs_hash_state fresh, state;
  uint8_t digest[64];
  hash->init(&fresh);

  FILL(state.keccak.lanes);
  state.keccak.position = any(0, hash->block_size - 1);
  const size_t size = sizes[each(0, 2)];
  hash->finish(&state, digest + sizeof digest - size, size);
  REACHED(finished);
  return 0;
}

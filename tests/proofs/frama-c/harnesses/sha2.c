/* init and finish of SHA-256 or SHA-512, and the compression function on any block. */
#include "any.h"

#if BITS == 256
#include <hash/sha256.c>
#define SHA sha256
#define TABLE hbs_sha256
#define BLOCK_SIZE SHA256_BLOCK
#define BLOCKS hbs_sha256_blocks
#else
#include <hash/sha512.c>
#define SHA sha512
#define TABLE hbs_sha512
#define BLOCK_SIZE SHA512_BLOCK
#define BLOCKS hbs_sha512_blocks
#endif

void block(void) {
  hbs_hash_state state;
  uint8_t bytes[BLOCK_SIZE];
  FILL(state.SHA.h), FILL(bytes);
  BLOCKS(state.SHA.h, bytes, 1);
  REACHED(done);
}

int main(void) {
  hbs_hash_state fresh, state;
  uint8_t digest[BITS / 8];
  TABLE.init(&fresh);

  const uint32_t waiting = each(0, BLOCK_SIZE - 1);
  FILL(state.SHA.h);
  any_bytes_before(state.SHA.block + waiting, waiting);
  state.SHA.size =
      BLOCK_SIZE * Frama_C_unsigned_long_long_interval(0, UINT64_MAX / BLOCK_SIZE) + waiting;
  const size_t size = BITS == 256 && EITHER ? 24 : sizeof digest;
  TABLE.finish(&state, digest + sizeof digest - size, size);
  REACHED(done);
  return 0;
}

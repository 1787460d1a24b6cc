/* SHA-256 of any length on the SHA256 engine. The state returns to the stream after every call, so
 * that chains and other streams can use the engine in between. */
#include "drivers/engines.h"

#define BLOCK_SIZE 64
#define LENGTH_SIZE 8

static hbs_status compress(hbs_accelerator* accelerator, uint32_t h[8], const uint8_t* blocks,
                           size_t count) {
  hbs_registers registers = accelerator->registers;
  bool ran = true;
  copy_value(registers + KEY, h);
  for (size_t i = 0; ran && i < count; i++) {
    hbs_accelerator_put(registers + AS_BYTES + LEFT, blocks + i * BLOCK_SIZE, BLOCK_WORDS);
    ran = run(registers, i == 0 ? OP_COMPRESS : OP_NEXT);
  }
  if (ran) copy_value(h, registers + RESULT);
  return hbs_accelerator_conclude(accelerator, ran);
}

hbs_status hbs_accelerator_begin(void* context, hbs_engine* engine, hbs_stream* stream) {
  const hbs_accelerator* accelerator = context;
  if (engine->tree.params.hash != &hbs_sha256) return HBS_DECLINED;
  hbs_sha256.init(&stream->state);
  return accelerator->engines == 0 ? HBS_HASH_FAILED : HBS_READY;
}

hbs_status hbs_accelerator_absorb(void* context, hbs_engine* engine, hbs_stream* stream,
                                  const uint8_t* data, size_t size) {
  (void)engine;
  hbs_sha256_state* state = &stream->state.sha256;
  hbs_status status = HBS_READY;
  while (size > 0 && status == HBS_READY) {
    const size_t waiting = (size_t)(state->size % BLOCK_SIZE);
    size_t taken;
    if (waiting == 0 && size >= BLOCK_SIZE) {
      taken = size - size % BLOCK_SIZE;
      status = compress(context, state->h, data, size / BLOCK_SIZE);
    } else {
      taken = size < BLOCK_SIZE - waiting ? size : BLOCK_SIZE - waiting;
      __builtin_memcpy(state->block + waiting, data, taken);
      if (waiting + taken == BLOCK_SIZE) status = compress(context, state->h, state->block, 1);
    }
    state->size += taken;
    data += taken;
    size -= taken;
  }
  return status;
}

/* FIPS 180-4, Section 5.1.1. */
hbs_status hbs_accelerator_finish(void* context, hbs_engine* engine, hbs_stream* stream,
                                  uint8_t* digest) {
  hbs_sha256_state* state = &stream->state.sha256;
  const uint32_t bits[2] = {(uint32_t)(state->size >> 29), (uint32_t)(state->size << 3)};
  size_t used = (size_t)(state->size % BLOCK_SIZE);
  state->block[used++] = 0x80;
  __builtin_memset(state->block + used, 0, BLOCK_SIZE - used);
  if (used > BLOCK_SIZE - LENGTH_SIZE) {
    if (compress(context, state->h, state->block, 1) != HBS_READY) return HBS_HASH_FAILED;
    __builtin_memset(state->block, 0, BLOCK_SIZE);
  }
  hbs_riscv_store(state->block + BLOCK_SIZE - LENGTH_SIZE, bits, 2);
  if (compress(context, state->h, state->block, 1) != HBS_READY) return HBS_HASH_FAILED;
  hbs_riscv_store(digest, state->h, engine->tree.params.n / 4);
  return HBS_READY;
}

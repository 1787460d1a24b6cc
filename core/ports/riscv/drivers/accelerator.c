/* The accelerator's back-end table: each call goes to the highest engine that can take it. */
#include "drivers/engines.h"

/* Whole chains, on the Chain engine. */

static bool chain_engine(hbs_registers registers, uint32_t command, uint8_t* value, size_t words) {
  hbs_accelerator_put(registers + AS_BYTES + LEFT, value, words);
  if (!run(registers, command)) return false;
  hbs_accelerator_get(value, registers + AS_BYTES + RESULT, words);
  return true;
}

static bool xmss_chain_at_once(hbs_registers registers, const hbs_tree* tree, uint32_t leaf,
                               uint32_t chain, uint32_t from, uint32_t to, uint8_t* value) {
  uint32_t address[VALUE_WORDS];
  chain_address(address, tree, leaf, chain);
  UNROLLED for (int i = 0; i < HASH_ADDRESS; i++) registers[ADDRESS + i] = address[i];
  return chain_engine(registers, OP_XMSS_CHAIN | WITH_STEPS(from, to), value, VALUE_WORDS);
}

static bool lms_chain_at_once(hbs_registers registers, const hbs_tree* tree, uint32_t leaf,
                              uint32_t chain, uint32_t from, uint32_t to, uint8_t* value) {
  const uint32_t op = tree->params.n == 32 ? OP_LMS_CHAIN : OP_LMS_CHAIN_192;
  hbs_accelerator_put(registers + AS_BYTES + ADDRESS, tree->seed, HBS_LMS_ID_SIZE / 4);
  registers[ADDRESS + 4] = leaf;
  registers[ADDRESS + 5] = chain << 16;
  return chain_engine(registers, op | WITH_STEPS(from, to), value, tree->params.n / 4);
}

/* Chains a step at a time, without it. */

static bool xmss_chain_by_steps(hbs_accelerator* accelerator, const hbs_tree* tree, uint32_t leaf,
                                uint32_t chain, uint32_t from, uint32_t to, uint8_t* value) {
  uint32_t address[VALUE_WORDS], current[VALUE_WORDS];
  chain_address(address, tree, leaf, chain);
  hbs_accelerator_put(current, value, VALUE_WORDS);
  for (uint32_t position = from; position < to; position++) {
    address[HASH_ADDRESS] = position;
    if (!hbs_accelerator_masked_hash(accelerator, DOMAIN_F, address, current)) return false;
  }
  hbs_accelerator_get(value, current, VALUE_WORDS);
  return true;
}

static bool lms_chain_by_steps(hbs_registers registers, const hbs_tree* tree, uint32_t leaf,
                               uint32_t chain, uint32_t from, uint32_t to, uint8_t* value) {
  const size_t words = tree->params.n / 4;
  uint32_t block[BLOCK_WORDS], current[VALUE_WORDS];
  lms_block_begin(block, tree, leaf);
  copy_value(registers + LEFT, block);
  registers[LEFT + 14] = block[14];
  registers[LEFT + 15] = block[15];
  hbs_riscv_load(current, value, words);
  for (uint32_t position = from; position < to; position++) {
    lms_block_step(block, chain, position, current, words);
    UNROLLED for (int i = LMS_FIXED_WORDS; i < 14; i++) registers[LEFT + i] = block[i];
    if (!run(registers, OP_FIRST)) return false;
    UNROLLED for (int i = 0; i < VALUE_WORDS; i++) current[i] = registers[RESULT + i];
  }
  hbs_riscv_store(value, current, words);
  return true;
}

static hbs_status walk_chain(void* context, hbs_engine* engine, uint32_t leaf, uint32_t chain,
                             uint32_t from, uint32_t to, uint8_t* value) {
  hbs_accelerator* accelerator = context;
  hbs_registers registers = accelerator->registers;
  const hbs_tree* tree = &engine->tree;
  const bool at_once = accelerator->engines >= HBS_ENGINE_CHAIN;
  bool ran;
  if (is_sha256_xmss(&tree->params)) {
    ran = hbs_accelerator_use_seed(accelerator, tree->seed) &&
          (at_once ? xmss_chain_at_once(registers, tree, leaf, chain, from, to, value)
                   : xmss_chain_by_steps(accelerator, tree, leaf, chain, from, to, value));
  } else if (is_sha256_lms(&tree->params)) {
    ran = at_once ? lms_chain_at_once(registers, tree, leaf, chain, from, to, value)
                  : lms_chain_by_steps(registers, tree, leaf, chain, from, to, value);
  } else {
    return HBS_DECLINED;
  }
  return hbs_accelerator_conclude(accelerator, ran);
}

static hbs_status rand_hash(void* context, hbs_engine* engine, const uint8_t* node_address,
                            const uint8_t* left, const uint8_t* right, uint8_t* out) {
  hbs_accelerator* accelerator = context;
  if (!is_sha256_xmss(&engine->tree.params)) return HBS_DECLINED;
  uint32_t address[VALUE_WORDS], values[2 * VALUE_WORDS];
  hbs_riscv_load(address, node_address, VALUE_WORDS);
  hbs_accelerator_put(values, left, VALUE_WORDS);
  hbs_accelerator_put(values + VALUE_WORDS, right, VALUE_WORDS);
  const bool ran = hbs_accelerator_use_seed(accelerator, engine->tree.seed) &&
                   hbs_accelerator_masked_hash(accelerator, DOMAIN_H, address, values);
  if (ran) hbs_accelerator_get(out, values, VALUE_WORDS);
  return hbs_accelerator_conclude(accelerator, ran);
}

hbs_status hbs_accelerator_open(hbs_accelerator* accelerator, volatile uint32_t* registers) {
  /* With these entries alone, every SHA-256 hash comes to `begin`, which fails. */
  *accelerator = (hbs_accelerator){.backend = {.context = accelerator,
                                               .begin = hbs_accelerator_begin,
                                               .absorb = hbs_accelerator_absorb,
                                               .finish = hbs_accelerator_finish}};
  const uint32_t engines = registers[IDENTITY] ^ IDENTITY_MARK;
  if (engines < HBS_ENGINE_SHA256 || engines > HBS_ENGINE_LEAF) return HBS_HASH_FAILED;

  accelerator->engines = engines;
  accelerator->registers = registers;
  accelerator->backend.chain = walk_chain;
  accelerator->backend.rand_hash = rand_hash;
  hbs_accelerator_clear(accelerator);
  return HBS_READY;
}

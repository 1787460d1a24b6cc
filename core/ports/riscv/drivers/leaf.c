/* The Leaf engine. It takes a secret, so it serves a signer and is not in the verifier's table. */
#include "drivers/engines.h"

hbs_status hbs_accelerator_leaf(hbs_accelerator* accelerator, const hbs_tree* tree, uint32_t index,
                                const uint8_t* secret_seed, uint8_t* leaf) {
  if (accelerator->engines < HBS_ENGINE_LEAF || !is_sha256_xmss(&tree->params) ||
      tree->params.digit_bits != 4) {
    return HBS_UNSUPPORTED;
  }
  hbs_registers registers = accelerator->registers;
  uint32_t address[VALUE_WORDS], result[VALUE_WORDS];
  chain_address(address, tree, index, 0);

  bool ran = hbs_accelerator_use_seed(accelerator, tree->seed);
  if (ran) {
    copy_value(registers + ADDRESS, address);
    hbs_accelerator_put(registers + AS_BYTES + KEY, secret_seed, VALUE_WORDS);
    hbs_accelerator_put(registers + AS_BYTES + LEFT, tree->seed, VALUE_WORDS);
    ran = run_within(registers, OP_LEAF, LEAF_POLLS);
    copy_value(result, registers + AS_BYTES + RESULT);
  }
  const hbs_status status = hbs_accelerator_conclude(accelerator, ran);
  hbs_accelerator_clear(accelerator);
  if (status == HBS_READY) hbs_accelerator_get(leaf, result, VALUE_WORDS);
  return status;
}

/* The accelerator's table for the signer. */
#include "drivers/engines.h"
#include "hbs/accelerator_sign.h"

/* PRF_keygen(SK_SEED, PUB_SEED || ADRS) of SP 800-208, Section 6.2. */
static hbs_status chain_starts(void* context, hbs_engine* engine, const hbs_secret* secret,
                               uint32_t leaf, uint8_t* out) {
  hbs_accelerator* accelerator = context;
  if (accelerator->engines < HBS_ENGINE_SHA256XMSS || !is_sha256_xmss(&engine->tree.params)) {
    return HBS_DECLINED;
  }
  hbs_registers registers = accelerator->registers;
  uint32_t address[VALUE_WORDS];
  chain_address(address, &engine->tree, leaf, 0);
  hbs_accelerator_put(registers + AS_BYTES + KEY, secret->data, VALUE_WORDS);
  hbs_accelerator_put(registers + AS_BYTES + LEFT, engine->tree.seed, VALUE_WORDS);
  copy_value(registers + RIGHT, address);
  bool ran = true;
  for (uint32_t chain = 0; ran && chain < engine->tree.params.chains; chain++) {
    registers[RIGHT + CHAIN_ADDRESS] = chain;
    ran = run(registers, OP_HASH1024 | WITH_DOMAIN(DOMAIN_PRF_KEYGEN));
    if (ran) hbs_accelerator_get(out + 32 * chain, registers + AS_BYTES + RESULT, VALUE_WORDS);
  }
  return hbs_accelerator_conclude(accelerator, ran);
}

static hbs_status whole_leaf(void* context, hbs_engine* engine, const hbs_secret* secret,
                             uint32_t leaf, uint8_t* out) {
  const hbs_status status = hbs_accelerator_leaf(context, &engine->tree, leaf, secret->data, out);
  return status == HBS_UNSUPPORTED ? HBS_DECLINED : status;
}

static void wipe(void* context) {
  hbs_accelerator* accelerator = context;
  if (accelerator->engines != 0) hbs_accelerator_clear(accelerator);
}

hbs_sign_backend hbs_accelerator_sign_backend(hbs_accelerator* accelerator) {
  return (hbs_sign_backend){accelerator, chain_starts, whole_leaf, wipe};
}

/* XMSS's keyed and masked hashes (RFC 8391, Section 5.1). The SHA256XMSS engine pads them and holds
 * the PRF prefix itself; with SHA256 alone the driver does both. */
#include "drivers/engines.h"

static uint32_t value_count(uint32_t domain) { return domain == DOMAIN_F ? 1 : 2; }

static void put_domain(hbs_registers bank, uint32_t domain) {
  UNROLLED for (int i = 0; i < VALUE_WORDS - 1; i++) bank[i] = 0;
  bank[VALUE_WORDS - 1] = domain;
}

static void put_padding_768(hbs_registers registers) {
  uint32_t block[BLOCK_WORDS];
  pad_768(block);
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) registers[RIGHT + i] = block[VALUE_WORDS + i];
}

/* Writes `value` XOR the result, as bytes. */
static inline void apply_mask(volatile uint32_t* to, const uint32_t* value,
                              hbs_registers registers) {
  uint32_t mask[VALUE_WORDS];
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) mask[i] = registers[AS_BYTES + RESULT + i];
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) mask[i] ^= value[i];
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) to[i] = mask[i];
}

bool hbs_accelerator_use_seed(hbs_accelerator* accelerator, const uint8_t* seed) {
  hbs_registers registers = accelerator->registers;
  uint32_t words[VALUE_WORDS];
  uint32_t difference = 0;
  hbs_accelerator_put(words, seed, VALUE_WORDS);
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) difference |= words[i] ^ accelerator->seed[i];
  if (accelerator->has_prefix && difference == 0) return true;

  copy_value(accelerator->seed, words);
  if (accelerator->engines >= HBS_ENGINE_SHA256XMSS) {
    copy_value(registers + AS_BYTES + KEY, words);
    accelerator->has_prefix = run(registers, OP_PREFIX);
  } else {
    put_domain(registers + LEFT, DOMAIN_PRF);
    copy_value(registers + AS_BYTES + RIGHT, words);
    accelerator->has_prefix = run(registers, OP_FIRST);
    copy_value(accelerator->prefix, registers + RESULT);
  }
  return accelerator->has_prefix;
}

static bool on_sha256xmss(hbs_registers registers, uint32_t domain, const uint32_t* address,
                          const uint32_t* values) {
  copy_value(registers + ADDRESS, address);
  if (!run(registers, OP_PRF)) return false;
  copy_value(registers + KEY, registers + RESULT);
  for (uint32_t i = 0; i < value_count(domain); i++) {
    registers[ADDRESS + KEY_AND_MASK] = 1 + i;
    if (!run(registers, OP_PRF)) return false;
    apply_mask(registers + AS_BYTES + LEFT + i * VALUE_WORDS, values + i * VALUE_WORDS, registers);
  }
  return run(registers, (domain == DOMAIN_F ? OP_HASH768 : OP_HASH1024) | WITH_DOMAIN(domain));
}

static bool on_sha256(hbs_registers registers, const uint32_t* prefix, uint32_t domain,
                      const uint32_t* address, uint32_t* values) {
  uint32_t key[VALUE_WORDS];
  copy_value(registers + KEY, prefix);
  copy_value(registers + LEFT, address);
  put_padding_768(registers);
  if (!run(registers, OP_COMPRESS)) return false;
  copy_value(key, registers + RESULT);
  for (uint32_t i = 0; i < value_count(domain); i++) {
    registers[LEFT + KEY_AND_MASK] = 1 + i;
    if (!run(registers, OP_COMPRESS)) return false;
    apply_mask(values + i * VALUE_WORDS, values + i * VALUE_WORDS, registers);
  }

  put_domain(registers + LEFT, domain);
  copy_value(registers + RIGHT, key);
  if (!run(registers, OP_FIRST)) return false;
  copy_value(registers + AS_BYTES + LEFT, values);
  if (domain == DOMAIN_F) {
    put_padding_768(registers);
    return run(registers, OP_NEXT);
  }
  copy_value(registers + AS_BYTES + RIGHT, values + VALUE_WORDS);
  if (!run(registers, OP_NEXT)) return false;
  copy_value(registers + LEFT, hbs_riscv_padding_1024);
  copy_value(registers + RIGHT, hbs_riscv_padding_1024 + VALUE_WORDS);
  return run(registers, OP_NEXT);
}

bool hbs_accelerator_masked_hash(hbs_accelerator* accelerator, uint32_t domain,
                                 const uint32_t address[VALUE_WORDS], uint32_t* values) {
  hbs_registers registers = accelerator->registers;
  const bool ran = accelerator->engines >= HBS_ENGINE_SHA256XMSS
                       ? on_sha256xmss(registers, domain, address, values)
                       : on_sha256(registers, accelerator->prefix, domain, address, values);
  if (ran) copy_value(values, registers + AS_BYTES + RESULT);
  return ran;
}

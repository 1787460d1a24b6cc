/* What LMS and XMSS have in common: from a digest, along the chains and up the path to a root. */
#include "hbs/engine.h"

#include "bytes.h"
#include "offer.h"
#include "watchdog.h"

void hbs_engine_init(hbs_engine* engine, const hbs_backend* backend) {
  memset(engine, 0, sizeof *engine);
#ifdef HBS_DEFAULT_BACKEND
  if (backend == NULL) backend = &HBS_DEFAULT_BACKEND;
#endif
  engine->backend = backend;
  engine->status = HBS_WITH_BACKEND || backend == NULL ? HBS_READY : HBS_UNSUPPORTED;
}

void hbs_engine_select(hbs_engine* engine) {
#if HBS_WITH_XMSS
  engine->has_prefix = false;
#endif
  (void)HBS_OFFER(engine, select, engine);
}

void hbs_engine_fail(hbs_engine* engine, hbs_status failure) {
  if (engine->status == HBS_READY) engine->status = failure;
}

bool hbs_engine_settle(hbs_engine* engine, hbs_status answer) {
  if (answer == HBS_DECLINED) return false;
  if (answer != HBS_READY) hbs_engine_fail(engine, HBS_HASH_FAILED);
  return true;
}

static uint32_t chain_length(const hbs_params* params) { return (1U << params->digit_bits) - 1; }

/* coef() of RFC 8554, Section 3.1.3, which is also base_w() of RFC 8391, Section 2.6. */
uint32_t hbs_digit(const hbs_params* params, const hbs_digits* digits, uint32_t chain) {
  const uint32_t bit = chain * params->digit_bits;
  return (uint32_t)digits->bytes[bit / 8] >> (8 - params->digit_bits - bit % 8) &
         chain_length(params);
}

static uint32_t steps_of_first(const hbs_params* params, const hbs_digits* digits,
                               uint32_t chains) {
  uint32_t steps = 0;
  for (uint32_t i = 0; i < chains; i++)
    steps += chain_length(params) - hbs_digit(params, digits, i);
  return steps;
}

void hbs_append_checksum(const hbs_params* params, hbs_digits* digits) {
  const uint32_t message_chains = 8U * params->n / params->digit_bits;
  const uint32_t checksum_bits = (params->chains - message_chains) * params->digit_bits;
  const uint32_t checksum = steps_of_first(params, digits, message_chains) << (16 - checksum_bits);
  digits->bytes[params->n] = (uint8_t)(checksum >> 8);
  digits->bytes[params->n + 1] = (uint8_t)checksum;
}

uint32_t hbs_chain_steps(const hbs_params* params, const hbs_digits* digits) {
  return steps_of_first(params, digits, params->chains);
}

HBS_INLINE void walk(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t from, uint32_t to,
                     uint8_t* value) {
  feed_watchdog();
  if (from >= to || HBS_OFFER(engine, chain, engine, leaf, chain, from, to, value)) return;
  for (uint32_t position = from; position < to; position++) {
    engine->tree.params.construction->step(engine, leaf, chain, position, value);
  }
}

void hbs_chain_walk(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t from, uint32_t to,
                    uint8_t* value) {
  walk(engine, leaf, chain, from, to, value);
}

void hbs_chain_end(hbs_engine* engine, const hbs_ots* ots, uint32_t chain, uint8_t* out) {
  const hbs_params* params = &engine->tree.params;
  memcpy(out, ots->values + (size_t)chain * params->n, params->n);
  if (ots->digits == NULL) return;
  walk(engine, ots->leaf, chain, hbs_digit(params, ots->digits, chain), chain_length(params), out);
}

/* RFC 8554, Algorithm 6a, steps 3 and 4; RFC 8391, Algorithm 13. */
/*@ requires readable(ots->values, engine->tree.params.chains * engine->tree.params.n);
    requires readable(path, engine->tree.params.height * engine->tree.params.n);
    requires readable(&ots->digits->bytes[0], engine->tree.params.n + 2);
    requires writable(out, engine->tree.params.n) && written(out, engine->tree.params.n); */
void hbs_root_from_signature(hbs_engine* engine, const hbs_ots* ots, const uint8_t* path,
                             uint8_t* out) {
  const hbs_params* params = &engine->tree.params;
  hbs_ots ends = {ots->leaf, NULL, NULL};
  if (ots->digits != NULL && HBS_OFFER(engine, chains, engine, ots, &ends.values)) {
    if (ends.values == NULL) hbs_engine_fail(engine, HBS_HASH_FAILED);
    if (engine->status != HBS_READY) return;
    ots = &ends;
  }
  params->construction->leaf(engine, ots, out);

  uint32_t index = ots->leaf;
  /*@ loop unroll 25; */
  for (uint32_t height = 1; height <= params->height; height++, path += params->n) {
    const bool is_right = index & 1;
    index >>= 1;
    feed_watchdog();
    params->construction->parent(engine, height, index, is_right ? path : out,
                                 is_right ? out : path, out);
  }
}

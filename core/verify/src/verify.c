/* The public calls, and the comparison on which the verdict rests. */
#include "hbs/verify.h"

#include "bytes.h"
#include "levels.h"
#include "watchdog.h"

hbs_status hbs_find_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out) {
#if HBS_WITH_LMS
  if (hbs_is_lms(inputs->key.scheme)) return hbs_hss_level(inputs, up, tree, out);
#endif
#if HBS_WITH_XMSS
  if (hbs_is_xmss(inputs->key.scheme)) return hbs_xmssmt_level(inputs, up, tree, out);
#endif
  return HBS_UNSUPPORTED;
}

bool hbs_enter_level(hbs_verifier* verifier, uint32_t up, hbs_level* out) {
  hbs_engine* engine = &verifier->engine;
  if (engine->status != HBS_READY) return false;
  engine->status = hbs_find_level(&verifier->inputs, up, &engine->tree, out);
  out->ots.digits = &verifier->digits;
  hbs_engine_select(engine);
  return engine->status == HBS_READY;
}

HBS_NOINLINE void hbs_begin_message(hbs_engine* engine, const hbs_level* level) {
  uint8_t prefix[HBS_MAX_MESSAGE_PREFIX];
  const size_t size = engine->tree.params.construction->message_prefix(
      &engine->tree, level->index, level->randomizer, level->root, prefix);
  hbs_stream_begin(engine, &engine->stream, HBS_STREAM_MESSAGE);
  hbs_stream_absorb(engine, &engine->stream, prefix, size);
}

HBS_NOINLINE hbs_status hbs_verify_init(hbs_verifier* verifier, const hbs_key* key,
                                        const uint8_t* signature, size_t signature_size,
                                        const hbs_options* options) {
  memset(verifier, 0, sizeof *verifier);
  verifier->inputs = (hbs_inputs){*key, signature, signature_size, options};
  hbs_engine_init(&verifier->engine, options == NULL ? NULL : options->backend);
  hbs_level level;
  if (hbs_enter_level(verifier, 0, &level)) hbs_begin_message(&verifier->engine, &level);
  return verifier->engine.status;
}

static hbs_status status_of(const hbs_engine* engine) {
  const hbs_status status = *(const volatile hbs_status*)&engine->status;
  return status == 0 ? HBS_MISUSED : status; /* A zeroed verifier has seen no init. */
}

hbs_status hbs_verify_update(hbs_verifier* verifier, const uint8_t* data, size_t size) {
  hbs_engine* engine = &verifier->engine;
  if (verifier->checked) hbs_engine_fail(engine, HBS_MISUSED);
  if (engine->status == HBS_READY) absorb_message(engine, data, size);
  return status_of(engine);
}

static void compute_root(hbs_verifier* verifier) {
  hbs_engine* engine = &verifier->engine;
  hbs_stream_finish(engine, &engine->stream, verifier->digits.bytes);
  hbs_append_checksum(&engine->tree.params, &verifier->digits);
  if (!HBS_SMALL) verifier->chain_steps = hbs_chain_steps(&engine->tree.params, &verifier->digits);
#if HBS_WITH_LMS
  if (!HBS_WITH_XMSS || hbs_is_lms(verifier->inputs.key.scheme)) hbs_hss_climb(verifier);
#endif
#if HBS_WITH_XMSS
  if (!HBS_WITH_LMS || hbs_is_xmss(verifier->inputs.key.scheme)) hbs_xmssmt_climb(verifier);
#endif
}

/* Everything is read afresh through a volatile pointer, so that two calls share no instruction's
 * result and the compiler cannot merge them. */
static HBS_NOINLINE void compare_roots(volatile hbs_verifier* verifier) {
  if (verifier->engine.status != HBS_READY) return;
  for (size_t i = 0; i < verifier->engine.tree.params.n; i++) {
    if (verifier->root[i] != verifier->trusted_root[i]) verifier->engine.status = HBS_INVALID;
  }
}

hbs_verdict hbs_verify_check(hbs_verifier* verifier) {
  const hbs_engine* engine = &verifier->engine;
  if (!verifier->checked && engine->status == HBS_READY) compute_root(verifier);
  verifier->checked = true;

  /* One skipped instruction can spoil one comparison, but not both. Nor is HBS_VALID a constant
   * behind a branch: it is derived from a second reading of the status. */
  compare_roots(verifier);
  compare_roots(verifier);
  hbs_verdict verdict = {status_of(engine)};
  if (verdict.status == HBS_READY) verdict.status = status_of(engine) ^ (HBS_READY ^ HBS_VALID);
  return verdict;
}

hbs_verdict hbs_verify(const hbs_key* key, const uint8_t* message, size_t message_size,
                       const uint8_t* signature, size_t signature_size,
                       const hbs_options* options) {
  hbs_verifier verifier;
  hbs_verify_init(&verifier, key, signature, signature_size, options);
  hbs_verify_update(&verifier, message, message_size);
  return hbs_verify_check(&verifier);
}

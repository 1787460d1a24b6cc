#include "hbs/inspect.h"

#include "bytes.h"
#include "levels.h"

hbs_status hbs_key_parse(const hbs_key* key, const hbs_options* options, hbs_key_info* out) {
  const hbs_inputs inputs = {*key, NULL, 0, options};
  hbs_tree tree = {0};
  hbs_level level = {0};
  hbs_status status = HBS_UNSUPPORTED;
#if HBS_WITH_LMS
  if (hbs_is_lms(key->scheme)) status = hbs_hss_key(&inputs, &tree, &level);
#endif
#if HBS_WITH_XMSS
  if (hbs_is_xmss(key->scheme)) status = hbs_xmssmt_key(&inputs, &tree, &level);
#endif
  memset(out, 0, sizeof *out);
  if (status == HBS_READY) *out = (hbs_key_info){tree.params, level.count, tree.seed, level.root};
  return status;
}

static hbs_status describe(const hbs_inputs* inputs, hbs_signature_info* out) {
  hbs_tree tree;
  hbs_level level;
  hbs_status status = hbs_find_level(inputs, 0, &tree, &level);
  if (status != HBS_READY) return status;
  if (level.count > HBS_MAX_LEVELS) return HBS_UNSUPPORTED;

  out->levels = level.count;
  for (uint32_t i = 0; i < out->levels; i++) {
    status = hbs_find_level(inputs, out->levels - 1 - i, &tree, &level);
    if (status != HBS_READY) return status;
    out->params[i] = tree.params;
    out->leaves[i] = level.ots.leaf;
    const bool fits = out->index >> (64 - tree.params.height) == 0;
    out->index = fits ? out->index << tree.params.height | level.ots.leaf : UINT64_MAX;
  }
  return HBS_READY;
}

/* Whether an LMS signature carries both types of `set` where that set would put them. */
static bool names_set(const uint8_t* signature, size_t size, const hbs_params* set) {
  return set->scheme == HBS_LMS && size >= hbs_signature_size(set) &&
         load_be32(signature + 4) == set->ots_type &&
         load_be32(signature + 8 + (1 + (size_t)set->chains) * set->n) == set->type;
}

static bool find_named_set(const uint8_t* signature, size_t size, const hbs_options* options,
                           hbs_params* out) {
  for (size_t i = 0; hbs_params_at(HBS_LMS, i, out); i++) {
    if (names_set(signature, size, out)) return true;
  }
  for (size_t i = 0; options != NULL && i < options->extra_set_count; i++) {
    *out = options->extra_sets[i];
    if (names_set(signature, size, out)) return true;
  }
  return false;
}

/* Makes up a key with the signature's own types, so that the one parser can judge the rest. */
static hbs_status describe_without_key(hbs_inputs inputs, hbs_signature_info* out) {
  const size_t prefix = inputs.key.scheme == HBS_HSS ? 4 : 0;
  hbs_params top;
  if (inputs.signature_size <= prefix ||
      !find_named_set(inputs.signature + prefix, inputs.signature_size - prefix, inputs.options,
                      &top)) {
    return HBS_MALFORMED;
  }
  uint8_t key[12 + HBS_LMS_ID_SIZE + HBS_MAX_N] = {0};
  if (prefix != 0) store_be32(key, load_be32(inputs.signature) + 1);
  store_be32(key + prefix, top.type);
  store_be32(key + prefix + 4, top.ots_type);
  inputs.key.data = key;
  inputs.key.size = prefix + hbs_key_size(&top);
  return describe(&inputs, out) == HBS_READY ? HBS_READY : HBS_MALFORMED;
}

hbs_status hbs_signature_parse(const hbs_key* key, const uint8_t* signature, size_t signature_size,
                               const hbs_options* options, hbs_signature_info* out) {
  const hbs_inputs inputs = {*key, signature, signature_size, options};
  memset(out, 0, sizeof *out);
  if (key->data != NULL) return describe(&inputs, out);
  return hbs_is_lms(key->scheme) ? describe_without_key(inputs, out) : HBS_BAD_KEY;
}

hbs_status hbs_verify_describe(const hbs_verifier* verifier, hbs_signature_info* out) {
  memset(out, 0, sizeof *out);
  out->chain_steps = verifier->chain_steps;
  return describe(&verifier->inputs, out);
}

hbs_status hbs_verify_resume(hbs_verifier* verifier, const hbs_hash_state* state,
                             const uint8_t* prefix_digest, size_t digest_size) {
  hbs_engine* engine = &verifier->engine;
  if (verifier->checked) hbs_engine_fail(engine, HBS_MISUSED);
  if (engine->status != HBS_READY) return hbs_verify_check(verifier).status;
  uint8_t own[HBS_MAX_N] = {0};
  hbs_stream_finish(engine, &engine->stream, own);
  if (digest_size != engine->tree.params.n || memcmp(own, prefix_digest, digest_size) != 0) {
    hbs_engine_fail(engine, HBS_INVALID);
  }
  engine->stream.state = *state;
  return engine->status;
}

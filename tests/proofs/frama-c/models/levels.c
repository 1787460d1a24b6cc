#include "models/levels.h"

#include <src/levels.h>

#include "models/streams.h"

/* What an XMSS or XMSS^MT key fixes for all its levels. */
static hbs_params key_set;

/* Only hbs_root_from_signature() may read these, and only with the set that they came with. */
static uint8_t values[1], path[1];
static hbs_params granted;

static uint8_t bytes_24[24], bytes_32[32], bytes_64[64], lms_key_24[24 + 24], lms_key_32[24 + 32];

const uint8_t* hash_value(size_t n) { return n == 24 ? bytes_24 : n == 32 ? bytes_32 : bytes_64; }

static hbs_status select(void* context, hbs_engine* engine) {
  return any_of(HBS_READY, any_of(HBS_DECLINED, HBS_HASH_FAILED));
}

const hbs_backend* selecting_backend(void) {
  static const hbs_backend backend = {.select = select};
  return &backend;
}

/* Sets that differ only in their codes and their hash become one state. */
static void each_shape(hbs_scheme scheme, hbs_params* out) {
  static const hbs_hash any_hash;
  each_set(scheme, out);
  out->hash = &any_hash;
  FILL(out->type), FILL(out->ots_type);
}

hbs_inputs any_inputs(hbs_scheme family) {
  static uint8_t key[1], signature[1];
  FILL(bytes_24), FILL(bytes_32), FILL(bytes_64), FILL(lms_key_24), FILL(lms_key_32);
  const hbs_scheme scheme = family == HBS_LMS ? any(HBS_LMS, HBS_HSS) : each(HBS_XMSS, HBS_XMSSMT);
  if (family != HBS_LMS) each_shape(scheme, &key_set);
  return (hbs_inputs){
      {scheme, OPAQUE(key), OPAQUE_SIZE(key)}, OPAQUE(signature), OPAQUE_SIZE(signature), NULL};
}

void expect_whole(const hbs_inputs* inputs) {
  expect_readable(inputs->key.data, inputs->key.size);
  expect_readable(inputs->signature, inputs->signature_size);
  /*@ assert no_extra_sets(inputs->options); */
}

/* The next tree may have another hash, so the stream of the engine that holds `tree` is spent. */
static void leave(hbs_tree* tree) {
  FILL(*tree);
  FILL(((hbs_engine*)tree)->stream);
}

static hbs_status grant(const hbs_params* params, hbs_level* out) {
  granted = *params;
  FILL(out->index), FILL(out->ots.leaf);
  out->randomizer = hash_value(params->n);
  out->ots.values = OPAQUE(values);
  out->path = OPAQUE(path);
  return HBS_READY;
}

hbs_status hbs_hss_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out) {
  /*@ assert \valid(tree) && \valid(out) && \separated(inputs, tree, out); */
  expect_whole(inputs);
  leave(tree);
  if (EITHER) return any_failure();
  each_shape(HBS_LMS, &tree->params);
  tree->seed = (tree->params.n == 24 ? lms_key_24 : lms_key_32) + 8;
  out->root = tree->seed + HBS_LMS_ID_SIZE;
  out->count = any(1, HBS_MAX_HSS_LEVELS);
  return grant(&tree->params, out);
}

hbs_status hbs_xmssmt_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out) {
  expect_whole(inputs);
  expect(inputs->key.scheme == key_set.scheme && up < key_set.layers);
  leave(tree);
  if (EITHER) return any_failure();
  tree->params = key_set;
  tree->seed = out->root = hash_value(key_set.n);
  out->count = key_set.layers;
  return grant(&tree->params, out);
}

void hbs_root_from_signature(hbs_engine* engine, const hbs_ots* ots, const uint8_t* path_given,
                             uint8_t* out) {
  hbs_params* params = &engine->tree.params;
  expect_usable(engine);
  /*@ assert ots->values == &values[1] && path_given == &path[1]; */
  expect(params->construction == granted.construction && params->hash == granted.hash);
  expect(params->n == granted.n && params->digit_bits == granted.digit_bits);
  expect(params->chains == granted.chains && params->height == granted.height);
  expect(params->prefix_size == granted.prefix_size);
  expect_readable(engine->tree.seed, params->scheme == HBS_LMS ? HBS_LMS_ID_SIZE : params->n);
  expect_readable(ots->digits->bytes, params->n + 2U);
  expect_readable(out, params->n);
  /*@ assert \initialized(&ots->leaf); */
#if HBS_WITH_XMSS
  expect(!engine->has_prefix);
  engine->has_prefix = any(0, 1);
#endif
  Frama_C_make_unknown((char*)out, params->n);
  FILL(engine->stream);
  may_fail(engine);

  /* The real function leaves the set alone. Forgetting all but n merges 40 states into two. */
  granted = (hbs_params){0};
  if (params->scheme == HBS_LMS) {
    const uint8_t n = params->n;
    FILL(*params);
    params->n = n;
  }
}

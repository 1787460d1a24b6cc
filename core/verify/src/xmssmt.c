/* The encodings and the layers of XMSS^MT (RFC 8391, Section 4.2). XMSS is one layer. */
#include "bytes.h"
#include "levels.h"

#if HBS_WITH_XMSS

/* Section 4.1.7: OID || root || SEED. */
hbs_status hbs_xmssmt_key(const hbs_inputs* inputs, hbs_tree* tree, hbs_level* out) {
  const hbs_key* key = &inputs->key;
  if (key->size < 4) return HBS_BAD_KEY;
  if (!hbs_params_find(key->scheme, load_be32(key->data), 0, inputs->options, &tree->params)) {
    return HBS_UNSUPPORTED;
  }
  if (key->size != hbs_key_size(&tree->params)) return HBS_BAD_KEY;
  out->count = tree->params.layers;
  out->root = key->data + 4;
  tree->seed = out->root + tree->params.n;
  return HBS_READY;
}

/* Section 4.2.3: idx_sig || r, then a one-time signature and a path for each layer, bottom first.
 */
/*@ ensures \result == HBS_READY ==>
      \initialized(&tree->params) && out->count == tree->params.layers &&
      \initialized(&tree->layer) && \initialized(&tree->address) &&
      \initialized(&out->index) && \initialized(&out->ots.leaf) &&
      readable(tree->seed, tree->params.n) && readable(out->root, tree->params.n) &&
      readable(out->randomizer, tree->params.n) &&
      readable(out->ots.values, tree->params.chains * tree->params.n) &&
      readable(out->path, tree->params.height * tree->params.n); */
hbs_status hbs_xmssmt_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out) {
  const hbs_params* params = &tree->params;
  const hbs_status status = hbs_xmssmt_key(inputs, tree, out);
  if (status != HBS_READY) return status;
  if (inputs->signature_size != hbs_signature_size(params)) return HBS_MALFORMED;

  const size_t index_size = hbs_index_size(params);
  uint64_t index = 0;
  for (size_t i = 0; i < index_size; i++) index = index << 8 | inputs->signature[i];
  if (index >> (params->height * params->layers) != 0) return HBS_MALFORMED;
  out->index = index;
  out->randomizer = inputs->signature + index_size;

  index >>= params->height * up;
  tree->layer = up;
  tree->address = index >> params->height;
  out->ots.leaf = (uint32_t)index & ((UINT32_C(1) << params->height) - 1);
  const size_t per_layer = (size_t)params->chains + params->height;
  out->ots.values = out->randomizer + (1 + up * per_layer) * params->n;
  out->path = out->ots.values + (size_t)params->chains * params->n;
  return HBS_READY;
}

/* Algorithm 17: each layer signs the root of the one below, with no hash in between. */
void hbs_xmssmt_climb(hbs_verifier* verifier) {
  hbs_engine* engine = &verifier->engine;
  hbs_level level;
  for (uint32_t up = 0;; up++) {
    if (!hbs_enter_level(verifier, up, &level)) return;
    hbs_root_from_signature(engine, &level.ots, level.path, verifier->root);
    if (up + 1 >= level.count) break;
    memcpy(verifier->digits.bytes, verifier->root, engine->tree.params.n);
    hbs_append_checksum(&engine->tree.params, &verifier->digits);
  }
  verifier->trusted_root = level.root;
}

#endif

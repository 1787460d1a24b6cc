/* SCHEME's construction, for each set: with FOR_LEAF a leaf and its chains, and otherwise a node.
 */
#include "models/backend.h"

/* Fields left uninitialised cannot matter, and sets that differ only in them become one state. */
static void each_shape(hbs_params* out) {
  static const hbs_hash any_hash;
  hbs_params params;
  each_set(SCHEME == HBS_LMS ? HBS_LMS : each(HBS_XMSS, HBS_XMSSMT), &params);
  out->construction = params.construction;
  out->hash = &any_hash;
  out->n = params.n;
  out->prefix_size = params.prefix_size;
  if (FOR_LEAF) {
    expect(params.height <= 25);
    out->height = any(0, 25);
    out->chains = params.chains;
    out->digit_bits = params.digit_bits;
  } else {
    out->height = params.height;
  }
}

int main(void) {
  uint8_t seed[HBS_MAX_N], values[MOST_VALUES], sibling[HBS_MAX_N], node[HBS_MAX_N];
  hbs_engine engine;
  const hbs_params* params = &engine.tree.params;
  each_shape(&engine.tree.params);
  engine.backend = any_backend();
  engine.status = any_of(HBS_READY, any_failure());
  engine.tree.seed = ANY_BYTES(seed, SCHEME == HBS_LMS ? HBS_LMS_ID_SIZE : params->n);
  if (SCHEME != HBS_LMS) FILL(engine.tree.layer), FILL(engine.tree.address);
  uint8_t* out = ANY_BYTES(node, params->n);

  if (FOR_LEAF) {
    hbs_digits digits;
    any_bytes_before(digits.bytes + params->n + 2, params->n + 2);
    const hbs_ots ots = {ANY_WORD, ANY_BYTES(values, params->chains * params->n), or_null(&digits)};
    params->construction->leaf(&engine, &ots, out);
  } else {
    const uint8_t* child =
        (const uint8_t*)any_of((size_t)out, (size_t)ANY_BYTES(sibling, params->n));
    params->construction->parent(&engine, any(1, params->height), ANY_WORD, child, child, out);
#if SCHEME == HBS_XMSS
    uint8_t address[HBS_ADDRESS_SIZE]; /* The leaves' proof takes this one by its contract. */
    hbs_xmss_address(&engine.tree, ANY_WORD, ANY_WORD, ANY_WORD, ANY_WORD, address);
#endif
  }
  if (engine.status == HBS_READY) REACHED(done);
  return 0;
}

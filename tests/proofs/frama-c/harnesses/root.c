/* hbs_root_from_signature(), for each set. The construction is replaced by what
 * harnesses/construction.c proves of it. */
#include "models/backend.h"

static void leaf(hbs_engine* engine, const hbs_ots* ots, uint8_t* out) {
  const hbs_params* params = &engine->tree.params;
  /*@ assert \base_addr(out) != \base_addr(ots->values); */
  /*@ assert readable(ots->values, params->chains * params->n) && readable(out, params->n); */
  /*@ assert \initialized(&ots->leaf); */
  if (ots->digits != NULL) expect_readable(ots->digits->bytes, params->n + 2U);
}

static void parent(hbs_engine* engine, uint32_t height, uint32_t index, const uint8_t* left,
                   const uint8_t* right, uint8_t* out) {
  const hbs_params* params = &engine->tree.params;
  /*@ assert 1 <= height <= params->height && readable(left, params->n) &&
             readable(right, params->n) && readable(out, params->n); */
}

/* Leaves the other fields uninitialised, which proves that they do not matter, and makes one state
 * of all the sets that differ only in them. */
static void each_shape(hbs_params* out) {
  static const hbs_construction construction = {NULL, NULL, leaf, parent};
  hbs_params params;
  each_set(each_tree_scheme(), &params);
  out->construction = &construction;
  out->chains = params.chains;
  out->n = params.n;
  out->height = params.height;
}

int main(void) {
  uint8_t values[MOST_VALUES], path[25 * HBS_MAX_N], root[HBS_MAX_N];
  hbs_engine engine;
  const hbs_params* params = &engine.tree.params;
  each_shape(&engine.tree.params);
  engine.backend = any_backend();
  engine.status = any_of(HBS_READY, any_failure());

  hbs_digits digits;
  any_bytes_before(digits.bytes + params->n + 2, params->n + 2);
  const hbs_ots ots = {ANY_WORD, ANY_BYTES(values, params->chains * params->n), &digits};
  hbs_root_from_signature(&engine, &ots, ANY_BYTES(path, params->height * params->n),
                          ANY_BYTES(root, params->n));
  if (engine.status == HBS_READY) REACHED(root);
  return 0;
}

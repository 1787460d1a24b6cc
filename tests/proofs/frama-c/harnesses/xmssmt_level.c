/* hbs_xmssmt_level() on any key and signature. Lengths are taken in ranges, and each range gets
 * only bytes that its shortest member has, so what holds here holds for every member. */
#include <src/levels.h>
#include "any.h"

#define LONGEST_SIGNATURE 104520

/* Each OID up to LAST_TYPE, or any other: one of its bytes is then too large. */
static void write_oid(uint8_t oid[4]) {
  const uint32_t too_large = each(0, 4);
  for (uint32_t i = 0; i < too_large && i < 3; i++) oid[i] = 0;
  if (too_large < 3) oid[too_large] = any(1, UINT8_MAX);
  if (too_large == 3) oid[3] = any(LAST_TYPE + 1, UINT8_MAX);
  if (too_large == 4) oid[3] = each(0, LAST_TYPE);
}

static size_t any_size_but(size_t least, size_t exact) {
  return EITHER ? ANY_SIZE(least, exact - 1) : ANY_SIZE(exact + 1, SIZE_MAX);
}

static hbs_status parse(const hbs_inputs* inputs, uint32_t up) {
  hbs_tree tree;
  hbs_level level;
  return hbs_xmssmt_level(inputs, up, &tree, &level);
}

int main(void) {
  uint8_t nothing[1], oid[4], key[4 + 2 * HBS_MAX_N], signature[LONGEST_SIGNATURE];
  static const hbs_options none = {0};
  hbs_inputs inputs = {{each(HBS_XMSS, HBS_XMSSMT), or_null(OPAQUE(nothing)), ANY_SIZE(0, 3)},
                       or_null(OPAQUE(nothing)),
                       ANY_SIZE(0, SIZE_MAX),
                       or_null(&none)};
  expect(parse(&inputs, ANY_WORD) != HBS_READY);

  FILL(oid);
  write_oid(oid);
  inputs.key.data = oid;
  hbs_params params;
  const bool is_low = oid[0] == 0 && oid[1] == 0 && oid[2] == 0;
  if (!is_low || !hbs_params_find(inputs.key.scheme, oid[3], 0, NULL, &params)) {
    inputs.key.size = ANY_SIZE(4, SIZE_MAX);
    expect(parse(&inputs, ANY_WORD) != HBS_READY);
    REACHED(unknown_set);
    return 0;
  }
  if (EITHER) {
    inputs.key.size = any_size_but(4, hbs_key_size(&params));
    expect(parse(&inputs, ANY_WORD) != HBS_READY);
    return 0;
  }

  inputs.key.size = hbs_key_size(&params);
  uint8_t* whole_key = ANY_BYTES(key, inputs.key.size);
  for (size_t i = 0; i < 4; i++) whole_key[i] = oid[i];
  inputs.key.data = whole_key;
  if (EITHER) {
    inputs.signature_size = any_size_but(0, hbs_signature_size(&params));
    expect(parse(&inputs, ANY_WORD) != HBS_READY);
    return 0;
  }

  inputs.signature_size = hbs_signature_size(&params);
  inputs.signature = ANY_BYTES(signature, inputs.signature_size);
  if (parse(&inputs, any(0, params.layers - 1U)) == HBS_READY) REACHED(parsed);
  return 0;
}

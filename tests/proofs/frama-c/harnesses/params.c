/* hbs_params_find() on any scheme and codes. It finds only what each_set() draws. */
#include "any.h"

static uint32_t each_code_up_to(uint32_t last) {
  return EITHER ? each(0, last) : any(last + 1, UINT32_MAX);
}

int main(void) {
  static const hbs_options none = {0};
  const hbs_options* options = or_null(&none);
  const hbs_scheme scheme = EITHER ? each(0, HBS_XMSSMT) : any(HBS_XMSSMT + 1, UINT8_MAX);
  const uint32_t ots_type = each_code_up_to(scheme == HBS_LMS ? LAST_OTS_TYPE : 0);
  const uint32_t type = each_code_up_to(LAST_TYPE);
  hbs_params params;
  if (!hbs_params_find(scheme, type, ots_type, options, &params)) return 0;
  if (scheme == HBS_LMS) {
    expect(FIRST_LMS_TYPE <= type && type <= LAST_LMS_TYPE);
    expect(ots_type - FIRST_OTS_TYPE_FOR(type) <= 3);
  } else {
    expect(scheme == HBS_XMSS || scheme == HBS_XMSSMT);
    expect(1 <= type && type <= LAST_TYPE && ots_type == 0);
  }
  REACHED(found);
  return 0;
}

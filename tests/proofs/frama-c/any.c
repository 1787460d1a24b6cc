#include "any.h"

uint32_t any(uint32_t low, uint32_t high) { return Frama_C_unsigned_int_interval(low, high); }

size_t any_of(size_t a, size_t b) {
  const size_t value = any(0, 1) ? a : b;
  /*@ slevel merge; */
  return value;
}

void* or_null(const void* pointer) { return (void*)any_of((size_t)pointer, 0); }

uint32_t each(uint32_t low, uint32_t high) {
  const uint32_t value = any(low, high);
  /*@ split value; */
  return value;
}

uint8_t* any_bytes_before(uint8_t* end, size_t size) {
  Frama_C_make_unknown((char*)(end - size), size);
  return end - size;
}

void expect(bool condition) { /*@ assert expected: condition != 0; */
}

void expect_readable(const uint8_t* bytes, size_t size) {
  if (size == 0) return;
  /*@ assert all_there: \valid_read(bytes) ==> readable(bytes, size); */
  /*@ assert whole_opaque: !\valid_read(bytes) ==> size == (size_t)bytes; */
}

#ifdef HBS_DEFAULT_BACKEND
const hbs_backend HBS_DEFAULT_BACKEND = {0};
#endif

#if HBS_WITH_WATCHDOG
void hbs_feed_watchdog(void) {}
#endif

void each_set(hbs_scheme scheme, hbs_params* out) {
  const uint32_t type =
      scheme == HBS_LMS ? each(FIRST_LMS_TYPE, LAST_LMS_TYPE) : each(1, LAST_TYPE);
  const uint32_t ots_type = scheme == HBS_LMS ? FIRST_OTS_TYPE_FOR(type) + each(0, 3) : 0;
  const bool found = hbs_params_find(scheme, type, ots_type, NULL, out);
  /*@ admit found != 0; */
}

hbs_scheme each_tree_scheme(void) {
  const hbs_scheme scheme = each(HBS_LMS, HBS_XMSSMT);
  /*@ admit scheme != HBS_HSS; */
  return scheme;
}

hbs_status any_failure(void) {
  static const hbs_status failures[] = {HBS_INVALID,     HBS_MALFORMED,   HBS_BAD_KEY,
                                        HBS_UNSUPPORTED, HBS_HASH_FAILED, HBS_READ_FAILED,
                                        HBS_TOO_LARGE};
  return failures[any(0, sizeof failures / sizeof failures[0] - 1)];
}

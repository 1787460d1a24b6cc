/* The standard parameter sets. Their codes run in regular families, so a few rows stand for all. */
#include "hbs/params.h"

#include "contracts.h"
#include "hbs/engine.h"

typedef struct family {
  const hbs_hash* hash; /* Null if this build leaves it out. */
  uint8_t n;
} family;

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#if HBS_WITH_LMS

#define FIRST_LMS_TYPE 5
#define LMS_HEIGHTS 5  /* 5, 10, 15, 20, 25 */
#define LMOTS_WIDTHS 4 /* 1, 2, 4, 8 */

/* RFC 8554, Tables 1 and 2, then RFC 9858. */
static const family lms_families[] = {
    {&hbs_sha256, 32},
    {&hbs_sha256, 24},
#if HBS_WITH_SHAKE
    {&hbs_shake256, 32},
    {&hbs_shake256, 24},
#endif
};

static bool find_lms(uint32_t type, uint32_t ots_type, hbs_params* out) {
  /* Of the checksum, by width, for n = 32: v of RFC 8554, Appendix B. */
  static const uint8_t checksum_chains[LMOTS_WIDTHS] = {9, 5, 3, 2};
  const uint32_t row = (ots_type - 1) / LMOTS_WIDTHS;
  const uint32_t width = (ots_type - 1) % LMOTS_WIDTHS;
  if (row >= COUNT(lms_families)) return false;
  const uint32_t height = type - FIRST_LMS_TYPE - row * LMS_HEIGHTS;
  if (height >= LMS_HEIGHTS) return false;

  const uint32_t n = lms_families[row].n;
  out->construction = &hbs_lms_construction;
  out->hash = lms_families[row].hash;
  out->n = (uint8_t)n;
  out->digit_bits = (uint8_t)(1U << width);
  /* Only at W1 does n = 24 shorten the checksum: 192 fits 8 bits, while 256 needs 9. */
  out->chains = (uint16_t)((8 * n >> width) + checksum_chains[width] - (n == 24 && width == 0));
  out->height = (uint8_t)(5 * (height + 1));
  out->layers = 1;
  out->prefix_size = 0;
  return true;
}

#endif

#if HBS_WITH_XMSS

/* RFC 8391, Tables 7 and 8, then SP 800-208, Section 5. */
static const family xmss_families[] = {
    [0] = {&hbs_sha256, 32},   [4] = {&hbs_sha256, 24},
#if HBS_WITH_SHA512
    [1] = {&hbs_sha512, 64},
#endif
#if HBS_WITH_SHAKE
    [2] = {&hbs_shake128, 32}, [5] = {&hbs_shake256, 32}, [6] = {&hbs_shake256, 24},
#endif
#if HBS_WITH_SHAKE && HBS_WITH_SHA512
    [3] = {&hbs_shake256, 64},
#endif
};

typedef struct shape {
  uint8_t height; /* Of one tree. */
  uint8_t layers;
} shape;

static const shape xmss_shapes[] = {{10, 1}, {16, 1}, {20, 1}};
static const shape xmssmt_shapes[] = {{10, 2}, {5, 4},  {20, 2}, {10, 4},
                                      {5, 8},  {20, 3}, {10, 6}, {5, 12}};

static bool find_xmss(const shape* shapes, uint32_t shape_count, uint32_t oid, hbs_params* out) {
  const uint32_t row = (oid - 1) / shape_count;
  if (row >= COUNT(xmss_families) || xmss_families[row].hash == NULL) return false;

  const uint8_t n = xmss_families[row].n;
  out->construction = &hbs_xmss_construction;
  out->hash = xmss_families[row].hash;
  out->n = n;
  out->digit_bits = 4;
  out->chains = (uint16_t)(2 * n + 3);
  out->height = shapes[(oid - 1) % shape_count].height;
  out->layers = shapes[(oid - 1) % shape_count].layers;
  out->prefix_size = n == 24 ? 4 : n; /* SP 800-208, Sections 5.2 and 5.4. */
  return true;
}

#endif

static bool find_standard(hbs_scheme scheme, uint32_t type, uint32_t ots_type, hbs_params* out) {
#if HBS_WITH_LMS
  if (scheme == HBS_LMS) return find_lms(type, ots_type, out);
#endif
#if HBS_WITH_XMSS
  if (ots_type != 0) return false;
  if (scheme == HBS_XMSS) return find_xmss(xmss_shapes, COUNT(xmss_shapes), type, out);
  if (scheme == HBS_XMSSMT) return find_xmss(xmssmt_shapes, COUNT(xmssmt_shapes), type, out);
#endif
  return false;
}

/*@ requires \valid(out) && no_extra_sets(options);
    assigns *out;
    ensures \result && scheme == HBS_LMS ==> is_lms_set(out); */
bool hbs_params_find(hbs_scheme scheme, uint32_t type, uint32_t ots_type,
                     const hbs_options* options, hbs_params* out) {
  out->scheme = scheme;
  out->type = type;
  out->ots_type = ots_type;
  if (find_standard(scheme, type, ots_type, out)) return true;
  if (!HBS_WITH_EXTRA_SETS || options == NULL) return false;

  for (size_t i = 0; i < options->extra_set_count; i++) {
    const hbs_params* set = &options->extra_sets[i];
    if (set->scheme == scheme && set->type == type && set->ots_type == ots_type) {
      *out = *set;
      return true;
    }
  }
  return false;
}

bool hbs_params_at(hbs_scheme scheme, size_t position, hbs_params* out) {
  const uint32_t last_type = 56; /* XMSS^MT has the most. */
  const uint32_t last_ots_type = scheme == HBS_LMS ? 16 : 0;
  for (uint32_t type = 1; type <= last_type; type++) {
    for (uint32_t ots_type = 0; ots_type <= last_ots_type; ots_type++) {
      if (hbs_params_find(scheme, type, ots_type, NULL, out) && position-- == 0) return true;
    }
  }
  return false;
}

static bool is_lms(const hbs_params* params) {
  return !HBS_WITH_XMSS || (HBS_WITH_LMS && params->scheme == HBS_LMS);
}

/*@ requires \valid_read(params);
    assigns \nothing;
    ensures is_lms_set(params) ==> \result == 24 + params->n; */
size_t hbs_key_size(const hbs_params* params) {
  return is_lms(params) ? 8U + HBS_LMS_ID_SIZE + params->n : 4U + 2U * params->n;
}

size_t hbs_index_size(const hbs_params* params) {
  return params->scheme == HBS_XMSSMT ? ((size_t)params->height * params->layers + 7) / 8 : 4;
}

/*@ requires \valid_read(params);
    assigns \nothing;
    ensures is_lms_set(params) ==>
      \result > 0 && \result == 12 + (1 + params->chains + params->height) * params->n; */
size_t hbs_signature_size(const hbs_params* params) {
  const size_t per_tree = (size_t)params->chains + params->height;
  if (is_lms(params)) return 12 + (1 + per_tree) * params->n; /* q, two types; C. */
  return hbs_index_size(params) + (1 + per_tree * params->layers) * params->n;
}

/* The fast profile's default back end: hands the SHA-256 sets to the assembly routines. */
#include "hbs/backend.h"

static bool is_ours(const hbs_engine* engine, const hbs_construction* construction, size_t n) {
  const hbs_params* params = &engine->tree.params;
  return params->construction == construction && params->hash == &hbs_sha256 && params->n == n;
}

#if HBS_WITH_LMS
typedef void lms_chain(const uint8_t* id, uint32_t leaf, uint32_t first, uint8_t* value,
                       uint32_t last);
lms_chain hbs_m4_lms_chain_32, hbs_m4_lms_chain_24;
#endif

#if HBS_WITH_XMSS
void hbs_m4_xmss_chain(const uint32_t prefix[8], const uint8_t* address, uint32_t end,
                       uint8_t* value);
void hbs_m4_xmss_rand_hash(const uint32_t prefix[8], const uint8_t* address, const uint8_t* left,
                           const uint8_t* right, uint8_t* out);

/* The midstate after toByte(3, 32) || SEED, kept where the portable PRF would keep it. */
static const uint32_t* prf_prefix(hbs_engine* engine) {
  static const uint8_t function_prf[32] = {[31] = 3};
  if (!engine->has_prefix) {
    hbs_sha256.init(&engine->prefix);
    hbs_sha256.update(&engine->prefix, function_prf, sizeof function_prf);
    hbs_sha256.update(&engine->prefix, engine->tree.seed, 32);
    engine->has_prefix = true;
  }
  return engine->prefix.sha256.h;
}

static hbs_status rand_hash(void* context, hbs_engine* engine, const uint8_t* address,
                            const uint8_t* left, const uint8_t* right, uint8_t* out) {
  (void)context;
  if (!is_ours(engine, &hbs_xmss_construction, 32)) return HBS_DECLINED;
  hbs_m4_xmss_rand_hash(prf_prefix(engine), address, left, right, out);
  return HBS_READY;
}
#endif

static hbs_status walk_chain(void* context, hbs_engine* engine, uint32_t leaf, uint32_t chain,
                             uint32_t from, uint32_t to, uint8_t* value) {
  (void)context;
#if HBS_WITH_LMS
  lms_chain* walk = is_ours(engine, &hbs_lms_construction, 32)   ? hbs_m4_lms_chain_32
                    : is_ours(engine, &hbs_lms_construction, 24) ? hbs_m4_lms_chain_24
                                                                 : NULL;
  if (walk != NULL) {
    walk(engine->tree.seed, leaf, chain << 16 | from << 8, value, chain << 16 | to << 8);
    return HBS_READY;
  }
#endif
#if HBS_WITH_XMSS
  if (is_ours(engine, &hbs_xmss_construction, 32)) {
    uint8_t address[HBS_ADDRESS_SIZE];
    hbs_xmss_address(&engine->tree, HBS_ADDRESS_OTS, leaf, chain, from, address);
    hbs_m4_xmss_chain(prf_prefix(engine), address, to, value);
    return HBS_READY;
  }
#endif
  return HBS_DECLINED;
}

const hbs_backend hbs_cortex_m4_backend = {
#if HBS_WITH_XMSS
    .rand_hash = rand_hash,
#endif
    .chain = walk_chain,
};

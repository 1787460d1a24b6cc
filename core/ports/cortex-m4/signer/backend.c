/* The signer's default back end in the fast profile. */
#include "hbs/backend.h"
#include "hbs/sign.h"

typedef void lms_chain(const uint8_t* id, uint32_t leaf, uint32_t first, uint8_t* value,
                       uint32_t last);
lms_chain hbs_m4_lms_chain_32, hbs_m4_lms_chain_24;

/* The hash of RFC 8554, Appendix A has the form of a chain's step from position 0xff, on SEED. */
static hbs_status chain_starts(void* context, hbs_engine* engine, const hbs_secret* secret,
                               uint32_t leaf, uint8_t* out) {
  (void)context;
  const hbs_params* params = &engine->tree.params;
  lms_chain* walk = params->n == 32   ? hbs_m4_lms_chain_32
                    : params->n == 24 ? hbs_m4_lms_chain_24
                                      : NULL;
  if (engine->backend != &HBS_DEFAULT_BACKEND || params->construction != &hbs_lms_construction ||
      params->hash != &hbs_sha256 || walk == NULL || secret->size != params->n) {
    return HBS_DECLINED;
  }
  for (uint32_t chain = 0; chain < params->chains; chain++, out += params->n) {
    const uint32_t first = chain << 16 | 0xff << 8;
    __builtin_memcpy(out, secret->data, secret->size);
    walk(engine->tree.seed, leaf, first, out, first + (1 << 8));
  }
  return HBS_READY;
}

const hbs_sign_backend hbs_cortex_m4_sign_backend = {.chain_starts = chain_starts};

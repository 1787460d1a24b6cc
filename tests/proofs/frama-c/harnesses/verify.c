/* The streaming calls in any order, and hbs_verify(), for keys of SCHEME's family. */
#include <src/levels.h>

#include "models/levels.h"
#include "models/streams.h"

static uint8_t message[1];

/* What harnesses/climb.c proves. */
static void climb(hbs_verifier* verifier) {
  /*@ assert \initialized(&verifier->root) && \initialized(&verifier->digits); */
  expect_usable(&verifier->engine);
  expect_whole(&verifier->inputs);
  FILL(verifier->engine.tree), FILL(verifier->engine.stream), FILL(verifier->chain_steps);
  FILL(verifier->root), FILL(verifier->digits), FILL(verifier->trusted_root);
  if (EITHER) verifier->engine.status = any_failure();
  if (verifier->engine.status != HBS_READY) return;
  const uint8_t n = EITHER ? 24 : EITHER ? 32 : HBS_MAX_N;
  verifier->engine.tree.params.n = n;
  verifier->trusted_root = hash_value(n);
}

void hbs_hss_climb(hbs_verifier* verifier) {
  expect(SCHEME == HBS_LMS);
  climb(verifier);
}

void hbs_xmssmt_climb(hbs_verifier* verifier) {
  expect(SCHEME == HBS_XMSS);
  climb(verifier);
}

/* Between the public calls, the image layer may record a failure of its own. */
static void call_in_any_order(hbs_verifier* verifier) {
  while (EITHER) {
    const uint32_t call = each(0, 2);
    if (call == 0) hbs_verify_update(verifier, OPAQUE(message), OPAQUE_SIZE(message));
    if (call == 1 && hbs_verify_check(verifier).status == HBS_VALID) REACHED(valid);
    if (call == 2) {
      FILL(verifier->engine.tree), FILL(verifier->engine.stream);
      verifier->engine.status = any_failure();
    }
  }
}

int main(void) {
  const hbs_options with_backend = {selecting_backend(), NULL, 0};
  const hbs_options* options = or_null(&with_backend);
  hbs_inputs in = any_inputs(SCHEME);
  if (EITHER) in.key.scheme = EITHER ? 0 : any(HBS_XMSSMT + 1, UINT8_MAX);
  if (!HBS_WITH_LMS && EITHER) in.key.scheme = any(HBS_LMS, HBS_HSS);
  if (!HBS_WITH_XMSS && EITHER) in.key.scheme = any(HBS_XMSS, HBS_XMSSMT);
  if (EITHER) {
    hbs_verifier verifier = {0};
    if (EITHER) hbs_verify_init(&verifier, &in.key, in.signature, in.signature_size, options);
    call_in_any_order(&verifier);
  } else if (hbs_verify(&in.key, OPAQUE(message), OPAQUE_SIZE(message), in.signature,
                        in.signature_size, options)
                 .status == HBS_VALID) {
    REACHED(valid_in_one_call);
  }
  return 0;
}

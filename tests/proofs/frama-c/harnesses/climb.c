/* The climb through every level of SCHEME, from a verifier that holds anything at all. */
#include <src/levels.h>

#include "models/levels.h"

int main(void) {
  static hbs_verifier verifier;
  FILL(verifier);
  verifier.inputs = any_inputs(SCHEME);
  verifier.engine.backend = selecting_backend();
  verifier.engine.status = any_of(HBS_READY, any_failure());
#if SCHEME == HBS_LMS
  hbs_hss_climb(&verifier);
#else
  hbs_xmssmt_climb(&verifier);
#endif
  if (verifier.engine.status != HBS_READY) return 0;
  const size_t n = verifier.engine.tree.params.n;
  expect((n == 24 || n == 32 || n == 64) && n <= HBS_MAX_N);
  expect_readable(verifier.trusted_root, n);
  /*@ assert \valid_read(verifier.trusted_root); */
  REACHED(top);
  return 0;
}

/* The adapter through which tests/support/tools/m4meter.py calls the verifier. */
#include "hbs/verify.h"

#if HBS_WITH_EXTRA_SETS
#include "hbs/variants.h"
#endif

/* `scheme` is numbered as hbs_scheme is. Returns 0 only for a valid signature. */
int meter_verify(int scheme, const uint8_t* key, size_t key_size, const uint8_t* message,
                 size_t message_size, const uint8_t* signature, size_t signature_size) {
#if HBS_WITH_EXTRA_SETS
  const hbs_options* options = &(hbs_options){NULL, hbs_variant_sets, hbs_variant_set_count};
#else
  const hbs_options* options = NULL;
#endif
  const hbs_key public_key = {(hbs_scheme)scheme, key, key_size};
  const hbs_verdict verdict =
      hbs_verify(&public_key, message, message_size, signature, signature_size, options);
  return verdict.status != HBS_VALID;
}

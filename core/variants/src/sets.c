/* Every design with every hash, at the heights of Campos et al., Table 3. */
#include "hbs/variants.h"

#if HBS_WITH_LMS
#define LMS_SETS(hash) \
  HBS_LMS_W4(hash, 5), HBS_LMS_W4(hash, 10), HBS_LMS_W8(hash, 5), HBS_LMS_W8(hash, 10),
#else
#define LMS_SETS(hash)
#endif

#if HBS_WITH_XMSS
#define HEIGHTS(design, hash) design(hash, 5, 1), design(hash, 10, 1), design(hash, 10, 2)
#define XMSS_SETS(hash)                                           \
  HEIGHTS(HBS_XMSS_ROBUST, hash), HEIGHTS(HBS_XMSS_SIMPLE, hash), \
      HEIGHTS(HBS_XMSS_SIMPLE_PRE, hash),
#else
#define XMSS_SETS(hash)
#endif

#define SETS(hash) LMS_SETS(hash) XMSS_SETS(hash)

/* clang-format off */
const hbs_params hbs_variant_sets[] = {
    SETS(SHA256)
#if HBS_WITH_SHAKE
    SETS(SHAKE256)
#endif
    SETS(GIMLI)
    SETS(KECCAK800_22)
    SETS(KECCAK800_12)
};
/* clang-format on */

const size_t hbs_variant_set_count = sizeof hbs_variant_sets / sizeof hbs_variant_sets[0];

/* Makes a caller that was compiled with other HBS_WITH_* values than the library fail to link.
 *
 * Such a caller would disagree with the library about the size of hbs_verifier. So the linker knows
 * each entry point by a name that spells out the options, such as
 * hbs_verify_init_lms1_xmss0_sha512_0_shake0_backend1_extra0_watchdog0. This costs no bytes. */
#ifndef HBS_LINKAGE_H
#define HBS_LINKAGE_H

#include "hbs/config.h"

#if HBS_WITH_LMS
#define HBS_TAG_LMS _lms1
#else
#define HBS_TAG_LMS _lms0
#endif
#if HBS_WITH_XMSS
#define HBS_TAG_XMSS _xmss1
#else
#define HBS_TAG_XMSS _xmss0
#endif
#if HBS_WITH_SHA512
#define HBS_TAG_SHA512 _sha512_1
#else
#define HBS_TAG_SHA512 _sha512_0
#endif
#if HBS_WITH_SHAKE
#define HBS_TAG_SHAKE _shake1
#else
#define HBS_TAG_SHAKE _shake0
#endif
#if HBS_WITH_BACKEND
#define HBS_TAG_BACKEND _backend1
#else
#define HBS_TAG_BACKEND _backend0
#endif
#if HBS_WITH_EXTRA_SETS
#define HBS_TAG_EXTRA_SETS _extra1
#else
#define HBS_TAG_EXTRA_SETS _extra0
#endif
#if HBS_WITH_WATCHDOG
#define HBS_TAG_WATCHDOG _watchdog1
#else
#define HBS_TAG_WATCHDOG _watchdog0
#endif

#define HBS_PASTE(name, a, b, c, d, e, f, g) name##a##b##c##d##e##f##g
#define HBS_EXPAND_AND_PASTE(...) HBS_PASTE(__VA_ARGS__)
#define HBS_TAGGED(name)                                                               \
  HBS_EXPAND_AND_PASTE(name, HBS_TAG_LMS, HBS_TAG_XMSS, HBS_TAG_SHA512, HBS_TAG_SHAKE, \
                       HBS_TAG_BACKEND, HBS_TAG_EXTRA_SETS, HBS_TAG_WATCHDOG)

/* The prover does not link, and its contracts and reports use the plain names. */
#ifndef __FRAMAC__
#define hbs_engine_init HBS_TAGGED(hbs_engine_init)
#define hbs_image_parse HBS_TAGGED(hbs_image_parse)
#define hbs_image_verify HBS_TAGGED(hbs_image_verify)
#define hbs_image_verify_keys HBS_TAGGED(hbs_image_verify_keys)
#define hbs_key_parse HBS_TAGGED(hbs_key_parse)
#define hbs_signature_parse HBS_TAGGED(hbs_signature_parse)
#define hbs_verify HBS_TAGGED(hbs_verify)
#define hbs_verify_check HBS_TAGGED(hbs_verify_check)
#define hbs_verify_describe HBS_TAGGED(hbs_verify_describe)
#define hbs_verify_init HBS_TAGGED(hbs_verify_init)
#define hbs_verify_resume HBS_TAGGED(hbs_verify_resume)
#define hbs_verify_update HBS_TAGGED(hbs_verify_update)
#endif

#endif

/* Build options of the verifier. Each is 1 or 0.
 *
 * They change the size of hbs_verifier, so the library and every file that includes its headers
 * must be compiled with the same values. The CMake target sees to that, and hbs/linkage.h makes any
 * difference an error. */
#ifndef HBS_CONFIG_H
#define HBS_CONFIG_H

#ifndef HBS_WITH_LMS
#define HBS_WITH_LMS 1 /* LMS and HSS. */
#endif
#ifndef HBS_WITH_XMSS
#define HBS_WITH_XMSS 1 /* XMSS and XMSS^MT. */
#endif
#ifndef HBS_WITH_SHA512
#define HBS_WITH_SHA512 1 /* With it come all the sets with n = 64, SHAKE256's too. */
#endif
#ifndef HBS_WITH_SHAKE
#define HBS_WITH_SHAKE 1
#endif
#ifndef HBS_WITH_BACKEND
#define HBS_WITH_BACKEND 1 /* Without it, naming a back end gives HBS_UNSUPPORTED. */
#endif
#ifndef HBS_WITH_EXTRA_SETS
#define HBS_WITH_EXTRA_SETS 1 /* Without it, hbs_options.extra_sets is not searched. */
#endif
#ifndef HBS_WITH_WATCHDOG
#define HBS_WITH_WATCHDOG 0 /* With it, the program supplies hbs_feed_watchdog(). */
#endif
#ifndef HBS_SMALL
#define HBS_SMALL 0 /* SHA-256 in the least flash and stack, at about half the speed. */
#endif

#if !HBS_WITH_LMS && !HBS_WITH_XMSS
#error "HBS_WITH_LMS and HBS_WITH_XMSS are both 0, which leaves nothing to verify"
#endif

/* The longest hash value, n, in bytes. */
#if HBS_WITH_SHA512
#define HBS_MAX_N 64
#else
#define HBS_MAX_N 32
#endif

#ifdef __GNUC__
#define HBS_NODISCARD __attribute__((warn_unused_result))
#else
#define HBS_NODISCARD
#endif

#ifdef __cplusplus
#define HBS_BEGIN_C extern "C" {
#define HBS_END_C }
#else
#define HBS_BEGIN_C
#define HBS_END_C
#endif

#endif

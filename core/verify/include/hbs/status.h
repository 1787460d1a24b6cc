/* Outcomes. Any two differ in at least 12 bits, as does each from 0 and from all ones, so that
 * cleared memory or a few flipped bits never turn one into another. */
#ifndef HBS_STATUS_H
#define HBS_STATUS_H

#include <stdint.h>

typedef uint32_t hbs_status;

/* The signature is valid. Only ever found inside an hbs_verdict. */
#define HBS_VALID UINT32_C(0x5AC3693C)
/* The call did its work. This is not a verdict. */
#define HBS_READY UINT32_C(0x0F0F0F0F)
/* From a back end: it leaves this call to the portable code. */
#define HBS_DECLINED UINT32_C(0x33333333)

/* Well formed, but not this key's signature on this message. */
#define HBS_INVALID UINT32_C(0x55555555)
/* The signature or image has a wrong length, type or index. */
#define HBS_MALFORMED UINT32_C(0x66666666)
/* The key is too short or too long, or claims no level or more than 8. */
#define HBS_BAD_KEY UINT32_C(0x96969696)
/* The key's scheme or parameter set, or an option, is unknown to this build. */
#define HBS_UNSUPPORTED UINT32_C(0x99999999)
/* A back end reported a failure. */
#define HBS_HASH_FAILED UINT32_C(0xA5A5A5A5)
/* The image's read callback reported a failure. */
#define HBS_READ_FAILED UINT32_C(0xAAAAAAAA)
/* A buffer is too small for the image's signature or body. */
#define HBS_TOO_LARGE UINT32_C(0xC3C3C3C3)
/* The image is signed, but its security counter is below the minimum. */
#define HBS_ROLLED_BACK UINT32_C(0xCCCCCCCC)
/* An update came after the check, or the verifier was never initialised. */
#define HBS_MISUSED UINT32_C(0xF0F0F0F0)

/* A struct, so that `if (hbs_verify(...))` does not compile. Accept only `status == HBS_VALID`. */
typedef struct hbs_verdict {
  hbs_status status;
} hbs_verdict;

#endif

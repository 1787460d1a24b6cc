/* SHA-256 for the verifier on an RV32I processor with no hash hardware. */
#ifndef HBS_RV32_H
#define HBS_RV32_H

#include "hbs/backend.h"

HBS_BEGIN_C

/* Takes the chains and XMSS nodes of the SHA-256 sets, with fixed padding and a precomputed PRF
 * prefix. It has no state of its own and never fails. */
extern const hbs_backend hbs_rv32_backend;

HBS_END_C

#endif

/* The two parsers and hbs_root_from_signature(), by their contracts. Each reading of an HSS
 * signature may find any set at any level, which is more than unchanged bytes could do. */
#ifndef PROOFS_LEVELS_H
#define PROOFS_LEVELS_H

#include "any.h"
#include "hbs/verify.h"

/* An opaque key and signature: of LMS or HSS for HBS_LMS, of XMSS or XMSS^MT for HBS_XMSS. */
hbs_inputs any_inputs(hbs_scheme family);
void expect_whole(const hbs_inputs* inputs);

/* Any `n` bytes, and no more. */
const uint8_t* hash_value(size_t n);

/* A back end's one entry that is called at this level. */
const hbs_backend* selecting_backend(void);

#endif

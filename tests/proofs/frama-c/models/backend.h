/* Any back end that keeps to hbs/backend.h: each entry may be absent, decline, fail or do its work.
 */
#ifndef PROOFS_BACKEND_H
#define PROOFS_BACKEND_H

#include "any.h"

/* That back end or none, in one state. */
const hbs_backend* any_backend(void);

#endif

/* The accelerator's part in signing. Link hbs_sign_rv32 for it. */
#ifndef HBS_ACCELERATOR_SIGN_H
#define HBS_ACCELERATOR_SIGN_H

#include "hbs/accelerator.h"
#include "hbs/sign.h"

HBS_BEGIN_C

/* The table for hbs_signer.backend, which borrows `accelerator`. Use it whenever the signer's
 * options name `accelerator->backend`, whatever the engines, since it clears their registers of
 * secrets at the end of each call.
 *
 * For XMSS with SHA-256 and n = 32 it derives chain secrets on SHA256XMSS, and leaves on Leaf. */
hbs_sign_backend hbs_accelerator_sign_backend(hbs_accelerator* accelerator);

HBS_END_C

#endif

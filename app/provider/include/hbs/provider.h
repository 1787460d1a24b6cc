/* An OpenSSL 3 provider that verifies HSS, XMSS and XMSS^MT signatures (RFC 9802, RFC 9708).
 * It cannot sign, and holds no secret. */
#ifndef HBS_PROVIDER_H
#define HBS_PROVIDER_H

#include <openssl/core.h>

#include "hbs/config.h"

HBS_BEGIN_C

/* For OSSL_PROVIDER_add_builtin(), in a program that links the provider instead of loading it. */
OSSL_provider_init_fn hbs_provider_init;

HBS_END_C

#endif

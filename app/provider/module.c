/* The one symbol that hbsign.so exports. */
#include "hbs/provider.h"

__attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE* handle,
                                                              const OSSL_DISPATCH* in,
                                                              const OSSL_DISPATCH** out,
                                                              void** provctx) {
  return hbs_provider_init(handle, in, out, provctx);
}

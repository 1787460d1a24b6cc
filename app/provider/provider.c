/* The provider's names, and its start and end. Its context is a library context of its own, which
 * turns the core's streams into BIOs and supplies hashes. That is no child of the program's and
 * reads no configuration, so it holds libcrypto's default provider alone and never calls back into
 * this one. */
#include "hbs/provider.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>

#include "parts.h"

#define HSS_NAME "id-alg-hss-lms-hashsig"
#define HSS_OID "1.2.840.113549.1.9.16.3.17"
#define XMSS_NAME "id-alg-xmss-hashsig"
#define XMSS_OID "1.3.6.1.5.5.7.6.34"
#define XMSS_DRAFT_NAME "draft-xmss-hashsig"
#define XMSS_DRAFT_OID "0.4.0.127.0.15.1.1.13.0"
#define XMSSMT_NAME "id-alg-xmssmt-hashsig"
#define XMSSMT_OID "1.3.6.1.5.5.7.6.35"
#define XMSSMT_DRAFT_NAME "draft-xmssmt-hashsig"
#define XMSSMT_DRAFT_OID "0.4.0.127.0.15.1.1.14.0"

const hbs_algorithm hbs_hss_algorithm = {HBS_HSS, "HSS", HSS_NAME, HSS_OID, NULL};
const hbs_algorithm hbs_xmss_algorithm = {HBS_XMSS, "XMSS", XMSS_NAME, XMSS_OID, XMSS_DRAFT_OID};
const hbs_algorithm hbs_xmssmt_algorithm = {HBS_XMSSMT, "XMSS^MT", XMSSMT_NAME, XMSSMT_OID,
                                            XMSSMT_DRAFT_OID};

/* libcrypto finds a key's object by its algorithm's first name, so that is the registered one. */
#define HSS_NAMES HSS_NAME ":" HSS_OID ":HSS"
#define XMSS_NAMES XMSS_NAME ":" XMSS_OID ":XMSS:" XMSS_DRAFT_NAME ":" XMSS_DRAFT_OID
#define XMSSMT_NAMES XMSSMT_NAME ":" XMSSMT_OID ":XMSSMT:" XMSSMT_DRAFT_NAME ":" XMSSMT_DRAFT_OID

#define OURS "provider=hbsign"
#define FROM_DER OURS ",input=der,structure=SubjectPublicKeyInfo"
#define TO_DER OURS ",output=der,structure=SubjectPublicKeyInfo"
#define TO_PEM OURS ",output=pem,structure=SubjectPublicKeyInfo"
#define TO_TEXT OURS ",output=text"

static const OSSL_ALGORITHM key_managers[] = {
    {HSS_NAMES, OURS, hbs_hss_key_calls, NULL},
    {XMSS_NAMES, OURS, hbs_xmss_key_calls, NULL},
    {XMSSMT_NAMES, OURS, hbs_xmssmt_key_calls, NULL},
    {NULL, NULL, NULL, NULL},
};

static const OSSL_ALGORITHM signatures[] = {
    {HSS_NAMES, OURS, hbs_signature_calls, NULL},
    {XMSS_NAMES, OURS, hbs_signature_calls, NULL},
    {XMSSMT_NAMES, OURS, hbs_signature_calls, NULL},
    {NULL, NULL, NULL, NULL},
};

static const OSSL_ALGORITHM decoders[] = {
    {HSS_NAMES, FROM_DER, hbs_hss_decoder_calls, NULL},
    {XMSS_NAMES, FROM_DER, hbs_xmss_decoder_calls, NULL},
    {XMSSMT_NAMES, FROM_DER, hbs_xmssmt_decoder_calls, NULL},
    {NULL, NULL, NULL, NULL},
};

static const OSSL_ALGORITHM encoders[] = {
    {HSS_NAMES, TO_DER, hbs_der_encoder_calls, NULL},
    {HSS_NAMES, TO_PEM, hbs_pem_encoder_calls, NULL},
    {HSS_NAMES, TO_TEXT, hbs_text_encoder_calls, NULL},
    {XMSS_NAMES, TO_DER, hbs_der_encoder_calls, NULL},
    {XMSS_NAMES, TO_PEM, hbs_pem_encoder_calls, NULL},
    {XMSS_NAMES, TO_TEXT, hbs_text_encoder_calls, NULL},
    {XMSSMT_NAMES, TO_DER, hbs_der_encoder_calls, NULL},
    {XMSSMT_NAMES, TO_PEM, hbs_pem_encoder_calls, NULL},
    {XMSSMT_NAMES, TO_TEXT, hbs_text_encoder_calls, NULL},
    {NULL, NULL, NULL, NULL},
};

static const OSSL_ALGORITHM* query_operation(void* provider, int operation, int* no_store) {
  (void)provider;
  *no_store = 0;
  if (operation == OSSL_OP_KEYMGMT) return key_managers;
  if (operation == OSSL_OP_SIGNATURE) return signatures;
  if (operation == OSSL_OP_DECODER) return decoders;
  if (operation == OSSL_OP_ENCODER) return encoders;
  return NULL;
}

static const OSSL_PARAM* provider_gettable(void* provider) {
  static const OSSL_PARAM gettable[] = {OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_NAME, NULL, 0),
                                        OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, NULL),
                                        OSSL_PARAM_END};
  (void)provider;
  return gettable;
}

static int provider_get(void* provider, OSSL_PARAM params[]) {
  OSSL_PARAM* name = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_NAME);
  OSSL_PARAM* status = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_STATUS);
  (void)provider;
  return (name == NULL ||
          OSSL_PARAM_set_utf8_ptr(name, "hbsign verifier of HSS, XMSS and XMSS^MT")) &&
         (status == NULL || OSSL_PARAM_set_int(status, 1));
}

static void teardown(void* provider) { OSSL_LIB_CTX_free(provider); }

static const OSSL_DISPATCH provider_calls[] = {
    HBS_CALL(PROVIDER_QUERY_OPERATION, query_operation),
    HBS_CALL(PROVIDER_GETTABLE_PARAMS, provider_gettable),
    HBS_CALL(PROVIDER_GET_PARAMS, provider_get),
    HBS_CALL(PROVIDER_TEARDOWN, teardown),
    HBS_NO_MORE_CALLS,
};

/* Tells libcrypto that `oid` names a signature with no separate digest, by a key of that same OID.
 * Both calls succeed if it knows that already. */
static bool register_oid(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core, const char* oid,
                         const char* name) {
  OSSL_FUNC_core_obj_create_fn* create = NULL;
  OSSL_FUNC_core_obj_add_sigid_fn* add_signature = NULL;
  for (; core->function_id != 0; core++) {
    if (core->function_id == OSSL_FUNC_CORE_OBJ_CREATE) create = OSSL_FUNC_core_obj_create(core);
    if (core->function_id == OSSL_FUNC_CORE_OBJ_ADD_SIGID) {
      add_signature = OSSL_FUNC_core_obj_add_sigid(core);
    }
  }
  return create != NULL && add_signature != NULL && create(handle, oid, name, name) &&
         add_signature(handle, oid, "", oid);
}

int hbs_provider_init(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* in,
                      const OSSL_DISPATCH** out, void** provctx) {
  if (!register_oid(handle, in, HSS_OID, HSS_NAME) ||
      !register_oid(handle, in, XMSS_OID, XMSS_NAME) ||
      !register_oid(handle, in, XMSS_DRAFT_OID, XMSS_DRAFT_NAME) ||
      !register_oid(handle, in, XMSSMT_OID, XMSSMT_NAME) ||
      !register_oid(handle, in, XMSSMT_DRAFT_OID, XMSSMT_DRAFT_NAME)) {
    return 0;
  }
  *out = provider_calls;
  *provctx = OSSL_LIB_CTX_new_from_dispatch(handle, in);
  return *provctx != NULL;
}

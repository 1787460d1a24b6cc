/* Verification, by provider-signature(7).
 *
 * No parameter can be set, on purpose. For CMS without signed attributes, libcrypto names a digest
 * and then offers the content's digest as the message. RFC 9708 signs the content itself, so to go
 * along would let any signature on 32 bytes pass for a signature on the file that they hash. */
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/proverr.h>

#include "parts.h"

typedef struct verification {
  OSSL_LIB_CTX* library;
  hbs_held_key key;
  /* The message's hash starts with a randomizer from the signature, which libcrypto gives last.
   * So a message that comes in pieces has to be kept. Null once a piece has been lost. */
  hbs_message* message;
} verification;

static void* new_verification(void* provider, const char* properties) {
  (void)properties;
  verification* v = OPENSSL_zalloc(sizeof *v);
  if (v != NULL) v->library = provider;
  return v;
}

static void free_verification(void* context) {
  verification* v = context;
  if (v != NULL) hbs_message_free(v->message);
  OPENSSL_free(v);
}

/* A null key means the one from before. */
static int begin(void* context, void* key, const OSSL_PARAM params[]) {
  verification* v = context;
  if (params != NULL && params->key != NULL) {
    ERR_raise_data(ERR_LIB_PROV, PROV_R_NOT_SUPPORTED, "the parameter %s", params->key);
    return 0;
  }
  if (key != NULL) v->key = *(const hbs_held_key*)key;
  if (v->key.size == 0) {
    ERR_raise(ERR_LIB_PROV, PROV_R_NO_KEY_SET);
    return 0;
  }
  hbs_message_free(v->message);
  v->message = hbs_message_new();
  return v->message != NULL;
}

/* CMS names its content's digest here. The key alone fixes how the message is hashed. */
static int begin_with_digest(void* context, const char* digest, void* key,
                             const OSSL_PARAM params[]) {
  (void)digest;
  return begin(context, key, params);
}

static int verify(void* context, const unsigned char* signature, size_t signature_size,
                  const unsigned char* message, size_t message_size) {
  const verification* v = context;
  return v->key.size != 0 && hbs_held_key_verifies(&v->key, v->library, message, message_size,
                                                   signature, signature_size);
}

static int absorb(void* context, const unsigned char* piece, size_t size) {
  verification* v = context;
  v->message = hbs_message_extend(v->message, piece, size);
  return v->message != NULL;
}

static int verify_absorbed(void* context, const unsigned char* signature, size_t signature_size) {
  const hbs_message* message = ((const verification*)context)->message;
  return message != NULL &&
         verify(context, signature, signature_size, message->bytes, message->size);
}

/* EVP_DigestVerify() may follow EVP_DigestVerifyUpdate(), and then gives only the last piece. */
static int verify_rest(void* context, const unsigned char* signature, size_t signature_size,
                       const unsigned char* rest, size_t size) {
  const hbs_message* kept = ((const verification*)context)->message;
  if (kept != NULL && kept->size == 0) {
    return verify(context, signature, signature_size, rest, size);
  }
  return absorb(context, rest, size) && verify_absorbed(context, signature, signature_size);
}

static void* copy_verification(void* context) {
  const verification* original = context;
  verification* copy = OPENSSL_memdup(original, sizeof *original);
  if (copy != NULL) copy->message = hbs_message_share(original->message);
  return copy;
}

const OSSL_DISPATCH hbs_signature_calls[] = {
    HBS_CALL(SIGNATURE_NEWCTX, new_verification),
    HBS_CALL(SIGNATURE_FREECTX, free_verification),
    HBS_CALL(SIGNATURE_DUPCTX, copy_verification),
    HBS_CALL(SIGNATURE_VERIFY_INIT, begin),
#ifdef OSSL_FUNC_SIGNATURE_VERIFY_MESSAGE_INIT /* Since OpenSSL 3.4. */
    HBS_CALL(SIGNATURE_VERIFY_MESSAGE_INIT, begin),
#endif
    HBS_CALL(SIGNATURE_VERIFY, verify),
    HBS_CALL(SIGNATURE_DIGEST_VERIFY_INIT, begin_with_digest),
    HBS_CALL(SIGNATURE_DIGEST_VERIFY, verify_rest),
    HBS_CALL(SIGNATURE_DIGEST_VERIFY_UPDATE, absorb),
    HBS_CALL(SIGNATURE_DIGEST_VERIFY_FINAL, verify_absorbed),
    HBS_NO_MORE_CALLS,
};

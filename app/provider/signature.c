/* Verification, by provider-signature(7).
 *
 * No parameter can be set, on purpose. For CMS without signed attributes, libcrypto names a digest
 * and then offers the content's digest as the message. RFC 9708 signs the content itself, so to go
 * along would let any signature on 32 bytes pass for a signature on the file that they hash. */
#include <openssl/buffer.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/proverr.h>
#include <string.h>

#include "parts.h"

typedef struct verification {
  hbs_held_key key;
  /* The message's hash starts with a randomizer from the signature, which libcrypto gives last.
   * So a message that comes in pieces has to be kept. Null once a piece has been lost. */
  BUF_MEM* message;
} verification;

static void* new_verification(void* provider, const char* properties) {
  (void)provider;
  (void)properties;
  return OPENSSL_zalloc(sizeof(verification));
}

static void free_verification(void* context) {
  verification* v = context;
  if (v != NULL) BUF_MEM_free(v->message);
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
  BUF_MEM_free(v->message);
  v->message = BUF_MEM_new();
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
  const hbs_held_key* held = &((const verification*)context)->key;
  if (held->size == 0) return 0;
  const hbs_key key = {held->algorithm->scheme, held->bytes, held->size};
  return hbs_verify(&key, message, message_size, signature, signature_size, NULL).status ==
         HBS_VALID;
}

static int absorb(void* context, const unsigned char* piece, size_t size) {
  verification* v = context;
  if (v->message == NULL) return 0;
  if (size == 0) return 1;
  const size_t kept = v->message->length;
  if (size > SIZE_MAX - kept || BUF_MEM_grow(v->message, kept + size) == 0) {
    BUF_MEM_free(v->message);
    v->message = NULL;
    return 0;
  }
  memcpy(v->message->data + kept, piece, size);
  return 1;
}

static int verify_absorbed(void* context, const unsigned char* signature, size_t signature_size) {
  const BUF_MEM* message = ((const verification*)context)->message;
  return message != NULL && verify(context, signature, signature_size,
                                   (const unsigned char*)message->data, message->length);
}

/* EVP_DigestVerify() may follow EVP_DigestVerifyUpdate(), and then gives only the last piece. */
static int verify_rest(void* context, const unsigned char* signature, size_t signature_size,
                       const unsigned char* rest, size_t size) {
  const BUF_MEM* kept = ((const verification*)context)->message;
  if (kept != NULL && kept->length == 0) {
    return verify(context, signature, signature_size, rest, size);
  }
  return absorb(context, rest, size) && verify_absorbed(context, signature, signature_size);
}

static void* copy_verification(void* context) {
  const verification* original = context;
  verification* copy = new_verification(NULL, NULL);
  if (copy == NULL) return NULL;
  copy->key = original->key;
  const BUF_MEM* message = original->message;
  if (message == NULL) return copy;
  copy->message = BUF_MEM_new();
  if (absorb(copy, (const unsigned char*)message->data, message->length)) return copy;
  free_verification(copy);
  return NULL;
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

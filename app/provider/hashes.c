/* Verification with libcrypto's hashes, through the verifier's back end (hbs/backend.h). They take
 * the message, which alone can be long. For a block or two, a call into libcrypto gains little. */
#include <openssl/evp.h>
#include <string.h>

#include "hbs/backend.h"
#include "parts.h"

/* The verifier has at most one message open. */
typedef struct message_hash {
  OSSL_LIB_CTX* library;
  EVP_MD_CTX* open;
} message_hash;

/* Null for a hash that no standard set has. */
static const char* name_of(const hbs_hash* hash) {
  if (hash == &hbs_sha256) return "SHA2-256";
#if HBS_WITH_SHA512
  if (hash == &hbs_sha512) return "SHA2-512";
#endif
#if HBS_WITH_SHAKE
  if (hash == &hbs_shake128) return "SHAKE-128";
  if (hash == &hbs_shake256) return "SHAKE-256";
#endif
  return NULL;
}

static hbs_status status_of(bool done) { return done ? HBS_READY : HBS_HASH_FAILED; }

static hbs_status begin_hash(void* context, hbs_engine* engine, hbs_stream* stream) {
  const message_hash* hash = context;
  const char* name = name_of(engine->tree.params.hash);
  if (stream->kind != HBS_STREAM_MESSAGE || name == NULL) return HBS_DECLINED;
  EVP_MD* function = EVP_MD_fetch(hash->library, name, NULL);
  const bool done = function != NULL && EVP_DigestInit_ex2(hash->open, function, NULL) == 1;
  EVP_MD_free(function);
  return status_of(done);
}

static hbs_status absorb_hash(void* context, hbs_engine* engine, hbs_stream* stream,
                              const uint8_t* data, size_t size) {
  (void)engine;
  (void)stream;
  return status_of(EVP_DigestUpdate(((const message_hash*)context)->open, data, size) == 1);
}

static hbs_status finish_hash(void* context, hbs_engine* engine, hbs_stream* stream,
                              uint8_t* digest) {
  (void)stream;
  EVP_MD_CTX* open = ((const message_hash*)context)->open;
  const size_t n = engine->tree.params.n;
  if ((EVP_MD_get_flags(EVP_MD_CTX_get0_md(open)) & EVP_MD_FLAG_XOF) != 0) {
    return status_of(EVP_DigestFinalXOF(open, digest, n) == 1);
  }
  uint8_t whole[EVP_MAX_MD_SIZE]; /* SHA-256/192 keeps its start. */
  if (EVP_DigestFinal_ex(open, whole, NULL) != 1) return HBS_HASH_FAILED;
  memcpy(digest, whole, n);
  return HBS_READY;
}

bool hbs_held_key_verifies(const hbs_held_key* held, OSSL_LIB_CTX* library, const uint8_t* message,
                           size_t message_size, const uint8_t* signature, size_t signature_size) {
  message_hash hash = {library, EVP_MD_CTX_new()};
  if (hash.open == NULL) return false;
  const hbs_backend backend = {
      .context = &hash, .begin = begin_hash, .absorb = absorb_hash, .finish = finish_hash};
  const hbs_options options = {.backend = &backend};
  const hbs_key key = {held->algorithm->scheme, held->bytes, held->size};
  const hbs_verdict verdict =
      hbs_verify(&key, message, message_size, signature, signature_size, &options);
  EVP_MD_CTX_free(hash.open);
  return verdict.status == HBS_VALID;
}

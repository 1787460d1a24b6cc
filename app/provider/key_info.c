/* Reads and writes SubjectPublicKeyInfo (RFC 9802, Section 5), by provider-decoder(7) and
 * provider-encoder(7). */
#include <openssl/asn1t.h>
#include <openssl/core_names.h>
#include <openssl/core_object.h>
#include <openssl/err.h>
#include <openssl/params.h>
#include <openssl/pem.h>
#include <openssl/x509.h>
#include <string.h>

#include "parts.h"

/* d2i_X509_PUBKEY() would call the decoders again, so the structure is declared anew. */
typedef struct key_info {
  X509_ALGOR* algorithm;
  ASN1_BIT_STRING* bits;
} key_info;

/* clang-format off */
ASN1_SEQUENCE(key_info) = {
    ASN1_SIMPLE(key_info, algorithm, X509_ALGOR),
    ASN1_SIMPLE(key_info, bits, ASN1_BIT_STRING),
} static_ASN1_SEQUENCE_END(key_info)

enum { MAX_KEY_INFO = 256 }; /* The longest that we accept takes 155 bytes. */
/* clang-format on */

static bool identifies(const X509_ALGOR* identifier, const hbs_algorithm* algorithm) {
  char oid[64];
  if (identifier->parameter != NULL) return false;
  if (OBJ_obj2txt(oid, sizeof oid, identifier->algorithm, 1) <= 0) return false;
  return strcmp(oid, algorithm->oid) == 0 ||
         (algorithm->draft_oid != NULL && strcmp(oid, algorithm->draft_oid) == 0);
}

static bool set_from_string(hbs_held_key* key, const ASN1_STRING* string) {
  return hbs_held_key_set(key, ASN1_STRING_get0_data(string), (size_t)ASN1_STRING_length(string));
}

/* The drafts wrapped the key in an OCTET STRING. No key starts with that tag. */
static bool set_from_wrapped(hbs_held_key* key, const ASN1_BIT_STRING* bits) {
  const unsigned char* next = ASN1_STRING_get0_data(bits);
  const unsigned char* end = next + ASN1_STRING_length(bits);
  ASN1_OCTET_STRING* wrapped = d2i_ASN1_OCTET_STRING(NULL, &next, end - next);
  const bool is_set = wrapped != NULL && next == end && set_from_string(key, wrapped);
  ASN1_OCTET_STRING_free(wrapped);
  return is_set;
}

static bool parse_key_info(hbs_held_key* key, const unsigned char* der, long size) {
  const unsigned char* end = der;
  key_info* info = (key_info*)ASN1_item_d2i(NULL, &end, size, ASN1_ITEM_rptr(key_info));
  if (info == NULL) return false;
  /* With a definite length the bits end the structure, just after the count of unused ones. */
  const bool is_definite = der[1] != 0x80;
  const int length = ASN1_STRING_length(info->bits);
  const bool is_set = identifies(info->algorithm, key->algorithm) && is_definite && length > 0 &&
                      end[-length - 1] == 0 &&
                      (set_from_string(key, info->bits) || set_from_wrapped(key, info->bits));
  ASN1_item_free((ASN1_VALUE*)info, ASN1_ITEM_rptr(key_info));
  return is_set;
}

static bool read_key_info(hbs_held_key* key, OSSL_LIB_CTX* provider, OSSL_CORE_BIO* stream) {
  unsigned char der[MAX_KEY_INFO];
  size_t size = 0;
  size_t got = 0;
  BIO* in = BIO_new_from_core_bio(provider, stream);
  if (in == NULL) return false;
  while (size < sizeof der && BIO_read_ex(in, der + size, sizeof der - size, &got)) size += got;
  BIO_free(in);
  ERR_set_mark();
  const bool is_set = parse_key_info(key, der, (long)size);
  ERR_pop_to_mark();
  return is_set;
}

static int decode(const hbs_algorithm* algorithm, OSSL_LIB_CTX* provider, OSSL_CORE_BIO* in,
                  OSSL_CALLBACK* receive, void* receiver) {
  hbs_held_key key = {.algorithm = algorithm};
  if (!read_key_info(&key, provider, in)) return 1; /* Not ours: let the next decoder try. */
  int kind = OSSL_OBJECT_PKEY;
  const OSSL_PARAM object[] = {
      OSSL_PARAM_construct_int(OSSL_OBJECT_PARAM_TYPE, &kind),
      OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, (char*)algorithm->name, 0),
      OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_REFERENCE, &key, sizeof key),
      OSSL_PARAM_construct_end()};
  return receive(object, receiver);
}

/* Null if memory runs out. */
static X509_PUBKEY* key_info_of(const hbs_held_key* key) {
  X509_PUBKEY* info = X509_PUBKEY_new();
  ASN1_OBJECT* oid = OBJ_txt2obj(key->algorithm->oid, 1);
  unsigned char* bits = OPENSSL_memdup(key->bytes, key->size);
  if (info != NULL && oid != NULL && bits != NULL &&
      X509_PUBKEY_set0_param(info, oid, V_ASN1_UNDEF, NULL, bits, (int)key->size)) {
    return info;
  }
  OPENSSL_free(bits);
  ASN1_OBJECT_free(oid);
  X509_PUBKEY_free(info);
  return NULL;
}

static bool write_key_info(BIO* out, const hbs_held_key* key,
                           int (*write)(BIO*, const X509_PUBKEY*)) {
  X509_PUBKEY* info = key_info_of(key);
  const bool is_written = info != NULL && write(out, info) > 0;
  X509_PUBKEY_free(info);
  return is_written;
}

static bool write_der(BIO* out, const hbs_held_key* key) {
  return write_key_info(out, key, i2d_X509_PUBKEY_bio);
}

static bool write_pem(BIO* out, const hbs_held_key* key) {
  return write_key_info(out, key, PEM_write_bio_X509_PUBKEY);
}

static bool write_text(BIO* out, const hbs_held_key* key) {
  const hbs_params* set = &key->params;
  return BIO_printf(out, "%s Public-Key:\nlevels: %u\ntop tree: h = %u, n = %u\npub:\n",
                    key->algorithm->title, (unsigned)key->levels, set->height, set->n) > 0 &&
         ASN1_buf_print(out, key->bytes, key->size, 4);
}

static int encode(OSSL_LIB_CTX* provider, OSSL_CORE_BIO* stream, const hbs_held_key* key,
                  bool (*write)(BIO*, const hbs_held_key*)) {
  if (key == NULL || key->size == 0) return 0;
  BIO* out = BIO_new_from_core_bio(provider, stream);
  const bool is_written = out != NULL && write(out, key);
  BIO_free(out);
  return is_written;
}

/* Decoders and encoders have no state, so the provider's context serves as theirs. */
static void* share_context(void* provider) { return provider; }
static void keep_context(void* provider) { (void)provider; }

/* A selection of 0 leaves the choice to us. One with a private key is for others. */
static int is_for_public_keys(void* provider, int selection) {
  (void)provider;
  return selection == 0 ||
         (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) == OSSL_KEYMGMT_SELECT_PUBLIC_KEY;
}

#define DECODER_CALLS(scheme)                                                  \
  static int decode_##scheme(void* provider, OSSL_CORE_BIO* in, int selection, \
                             OSSL_CALLBACK* receive, void* receiver,           \
                             OSSL_PASSPHRASE_CALLBACK* ask, void* asker) {     \
    (void)selection, (void)ask, (void)asker;                                   \
    return decode(&hbs_##scheme##_algorithm, provider, in, receive, receiver); \
  }                                                                            \
  const OSSL_DISPATCH hbs_##scheme##_decoder_calls[] = {                       \
      HBS_CALL(DECODER_NEWCTX, share_context),                                 \
      HBS_CALL(DECODER_FREECTX, keep_context),                                 \
      HBS_CALL(DECODER_DOES_SELECTION, is_for_public_keys),                    \
      HBS_CALL(DECODER_DECODE, decode_##scheme),                               \
      HBS_NO_MORE_CALLS,                                                       \
  }

#define ENCODER_CALLS(form)                                                                        \
  static int encode_##form(void* provider, OSSL_CORE_BIO* out, const void* key,                    \
                           const OSSL_PARAM parts[], int selection, OSSL_PASSPHRASE_CALLBACK* ask, \
                           void* asker) {                                                          \
    (void)parts, (void)selection, (void)ask, (void)asker;                                          \
    return encode(provider, out, key, write_##form);                                               \
  }                                                                                                \
  const OSSL_DISPATCH hbs_##form##_encoder_calls[] = {                                             \
      HBS_CALL(ENCODER_NEWCTX, share_context),                                                     \
      HBS_CALL(ENCODER_FREECTX, keep_context),                                                     \
      HBS_CALL(ENCODER_DOES_SELECTION, is_for_public_keys),                                        \
      HBS_CALL(ENCODER_ENCODE, encode_##form),                                                     \
      HBS_NO_MORE_CALLS,                                                                           \
  }

DECODER_CALLS(hss);
DECODER_CALLS(xmss);
DECODER_CALLS(xmssmt);
ENCODER_CALLS(der);
ENCODER_CALLS(pem);
ENCODER_CALLS(text);

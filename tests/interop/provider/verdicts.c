/* Asks libcrypto for verdicts, in each of the four ways that a program can.
 *
 * usage: verdicts MODULES. The input is cases of three fields (SubjectPublicKeyInfo, message and
 * signature), each after its size in four big-endian bytes. A line of output holds a case's four
 * verdicts, or "no key". */
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/x509.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct field {
  unsigned char* data;
  size_t size;
} field;

static int read_field(field* out) {
  unsigned char size[4];
  if (fread(size, 1, 4, stdin) != 4) return 0;
  out->size = (size_t)size[0] << 24 | (size_t)size[1] << 16 | (size_t)size[2] << 8 | size[3];
  out->data = malloc(out->size + 1);
  return out->data != NULL && fread(out->data, 1, out->size, stdin) == out->size;
}

static int at_once(EVP_PKEY* key, field message, field signature) {
  EVP_MD_CTX* context = EVP_MD_CTX_new();
  if (EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) != 1) abort();
  const int verdict =
      EVP_DigestVerify(context, signature.data, signature.size, message.data, message.size);
  EVP_MD_CTX_free(context);
  return verdict;
}

/* The second half goes to a copy of the context, which outlives the original and never sees
 * what that took after it. */
static int in_pieces(EVP_PKEY* key, field message, field signature) {
  const size_t half = message.size / 2;
  EVP_MD_CTX* first = EVP_MD_CTX_new();
  EVP_MD_CTX* second = EVP_MD_CTX_new();
  if (EVP_DigestVerifyInit(first, NULL, EVP_sha256(), NULL, key) != 1 ||
      EVP_DigestVerifyUpdate(first, message.data, half) != 1 ||
      EVP_MD_CTX_copy(second, first) != 1 || EVP_DigestVerifyUpdate(first, "stray", 5) != 1) {
    abort();
  }
  EVP_MD_CTX_free(first);
  if (EVP_DigestVerifyUpdate(second, message.data + half, message.size - half) != 1) abort();
  const int verdict = EVP_DigestVerifyFinal(second, signature.data, signature.size);
  EVP_MD_CTX_free(second);
  return verdict;
}

/* The last piece comes with the signature, in a context that was abandoned once and refused a
 * parameter once. */
static int with_last_piece(EVP_PKEY* key, field message, field signature) {
  const size_t half = message.size / 2;
  const OSSL_PARAM digest[] = {OSSL_PARAM_utf8_string("digest", "SHA256", 6), OSSL_PARAM_END};
  EVP_MD_CTX* context = EVP_MD_CTX_new();
  if (EVP_DigestVerifyInit_ex(context, NULL, NULL, NULL, NULL, key, digest) == 1) abort();
  EVP_MD_CTX_reset(context);
  if (EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) != 1 ||
      EVP_DigestVerifyUpdate(context, "stray", 5) != 1 ||
      EVP_DigestVerifyInit(context, NULL, NULL, NULL, NULL) != 1 ||
      EVP_DigestVerifyUpdate(context, message.data, half) != 1) {
    abort();
  }
  const int verdict = EVP_DigestVerify(context, signature.data, signature.size, message.data + half,
                                       message.size - half);
  EVP_MD_CTX_free(context);
  return verdict;
}

/* With a key that has been taken apart and made again. */
static int with_raw_key(EVP_PKEY* key, field message, field signature) {
  unsigned char bytes[256];
  size_t size = sizeof bytes;
  if (EVP_PKEY_get_raw_public_key(key, bytes, &size) != 1) abort();
  const char* type = EVP_PKEY_get0_type_name(key);
  EVP_PKEY* raw = EVP_PKEY_new_raw_public_key_ex(NULL, type, NULL, bytes, size);
  bytes[size - 1] ^= 1;
  EVP_PKEY* other = EVP_PKEY_new_raw_public_key_ex(NULL, type, NULL, bytes, size);
  if (!raw || !other || EVP_PKEY_eq(raw, key) != 1 || EVP_PKEY_eq(other, key) != 0) abort();
  EVP_PKEY_free(other);
  EVP_PKEY_CTX* context = EVP_PKEY_CTX_new(raw, NULL);
  if (EVP_PKEY_verify_init(context) != 1) abort();
  const int verdict =
      EVP_PKEY_verify(context, signature.data, signature.size, message.data, message.size);
  if (verdict == 1 && signature.size > (size_t)EVP_PKEY_get_size(raw)) abort();
  EVP_PKEY_CTX_free(context);
  EVP_PKEY_free(raw);
  return verdict;
}

int main(int argc, char** argv) {
  if (argc != 2 || !OSSL_PROVIDER_set_default_search_path(NULL, argv[1]) ||
      OSSL_PROVIDER_load(NULL, "default") == NULL || OSSL_PROVIDER_load(NULL, "hbsign") == NULL) {
    return 2;
  }
  field info, message, signature;
  while (read_field(&info) && read_field(&message) && read_field(&signature)) {
    const unsigned char* next = info.data;
    EVP_PKEY* key = d2i_PUBKEY(NULL, &next, (long)info.size);
    if (key == NULL) {
      puts("no key");
    } else {
      printf("%d %d %d %d\n", at_once(key, message, signature), in_pieces(key, message, signature),
             with_last_piece(key, message, signature), with_raw_key(key, message, signature));
    }
    EVP_PKEY_free(key);
    free(info.data);
    free(message.data);
    free(signature.data);
  }
  return 0;
}

/* Public keys, by provider-keymgmt(7). */
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <string.h>

#include "parts.h"

bool hbs_held_key_set(hbs_held_key* key, const uint8_t* bytes, size_t size) {
  const hbs_key view = {key->algorithm->scheme, bytes, size};
  hbs_key_info info;
  if (size > sizeof key->bytes || hbs_key_parse(&view, NULL, &info) != HBS_READY) return false;
  memcpy(key->bytes, bytes, size);
  key->size = size;
  key->params = info.params;
  key->levels = info.levels;
  return true;
}

static void* new_key(const hbs_algorithm* algorithm) {
  hbs_held_key* key = OPENSSL_zalloc(sizeof *key);
  if (key != NULL) key->algorithm = algorithm;
  return key;
}

static void free_key(void* key) { OPENSSL_free(key); }

/* A decoder's reference to a key is the key itself. */
static void* load_key(const void* reference, size_t size) {
  return size == sizeof(hbs_held_key) ? OPENSSL_memdup(reference, size) : NULL;
}

static void* copy_key(const void* data, int selection) {
  const hbs_held_key* key = data;
  if ((selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) == 0) return new_key(key->algorithm);
  return OPENSSL_memdup(key, sizeof *key);
}

static int key_has(const void* data, int selection) {
  const hbs_held_key* key = data;
  if (key == NULL || (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) != 0) return 0;
  return (selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) == 0 || key->size != 0;
}

/* A key is checked when it is set. */
static int validate_key(const void* key, int selection, int thoroughness) {
  (void)thoroughness;
  return key_has(key, selection);
}

static int keys_match(const void* first, const void* second, int selection) {
  const hbs_held_key* a = first;
  const hbs_held_key* b = second;
  if (a->algorithm != b->algorithm) return 0;
  if ((selection & OSSL_KEYMGMT_SELECT_KEYPAIR) == 0) return 1;
  return a->size != 0 && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static const OSSL_PARAM* key_parts(int selection) {
  static const OSSL_PARAM parts[] = {OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, NULL, 0),
                                     OSSL_PARAM_END};
  return (selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) != 0 ? parts : NULL;
}

static int import_key(void* key, int selection, const OSSL_PARAM params[]) {
  const OSSL_PARAM* given = OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_PUB_KEY);
  const void* bytes = NULL;
  size_t size = 0;
  return key != NULL && (selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) != 0 && given != NULL &&
         OSSL_PARAM_get_octet_string_ptr(given, &bytes, &size) &&
         hbs_held_key_set(key, bytes, size);
}

static int export_key(void* data, int selection, OSSL_CALLBACK* receive, void* receiver) {
  hbs_held_key* key = data;
  if (key == NULL || key->size == 0 || (selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) == 0) return 0;
  const OSSL_PARAM parts[] = {
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, key->bytes, key->size), OSSL_PARAM_END};
  return receive(parts, receiver);
}

/* An HSS key names only its top level's set, so each level below it may be of the largest one. */
static size_t longest_signature(const hbs_held_key* key) {
  if (key->algorithm->scheme != HBS_HSS) return hbs_signature_size(&key->params);
  size_t longest_level = 0;
  hbs_params set;
  for (size_t i = 0; hbs_params_at(HBS_LMS, i, &set); i++) {
    const size_t level = hbs_key_size(&set) + hbs_signature_size(&set);
    if (level > longest_level) longest_level = level;
  }
  return sizeof(uint32_t) + hbs_signature_size(&key->params) + (key->levels - 1) * longest_level;
}

/* That of a second preimage: n bytes, but no more than half of SHAKE's capacity (FIPS 202, A.1). */
static size_t security_bits(const hbs_params* set) {
#if HBS_WITH_SHAKE
  if (set->hash == &hbs_shake128) return 128;
#endif
  return set->n < 32 ? 8u * set->n : 256;
}

static const OSSL_PARAM* key_gettable(void* provider) {
  static const OSSL_PARAM gettable[] = {
      OSSL_PARAM_int(OSSL_PKEY_PARAM_BITS, NULL),
      OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, NULL),
      OSSL_PARAM_int(OSSL_PKEY_PARAM_MAX_SIZE, NULL),
      OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_MANDATORY_DIGEST, NULL, 0),
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, NULL, 0),
      OSSL_PARAM_END};
  (void)provider;
  return gettable;
}

static bool answer_number(OSSL_PARAM params[], const char* name, size_t value) {
  OSSL_PARAM* asked = OSSL_PARAM_locate(params, name);
  return asked == NULL || OSSL_PARAM_set_size_t(asked, value);
}

static int key_get(void* data, OSSL_PARAM params[]) {
  const hbs_held_key* key = data;
  OSSL_PARAM* digest = OSSL_PARAM_locate(params, OSSL_PKEY_PARAM_MANDATORY_DIGEST);
  OSSL_PARAM* bytes = OSSL_PARAM_locate(params, OSSL_PKEY_PARAM_PUB_KEY);
  return key->size != 0 && answer_number(params, OSSL_PKEY_PARAM_BITS, 8 * key->size) &&
         answer_number(params, OSSL_PKEY_PARAM_SECURITY_BITS, security_bits(&key->params)) &&
         answer_number(params, OSSL_PKEY_PARAM_MAX_SIZE, longest_signature(key)) &&
         (digest == NULL || OSSL_PARAM_set_utf8_string(digest, "")) && /* No digest comes first. */
         (bytes == NULL || OSSL_PARAM_set_octet_string(bytes, key->bytes, key->size));
}

#define KEY_CALLS(scheme)                              \
  static void* new_##scheme##_key(void* provider) {    \
    (void)provider;                                    \
    return new_key(&hbs_##scheme##_algorithm);         \
  }                                                    \
  const OSSL_DISPATCH hbs_##scheme##_key_calls[] = {   \
      HBS_CALL(KEYMGMT_NEW, new_##scheme##_key),       \
      HBS_CALL(KEYMGMT_FREE, free_key),                \
      HBS_CALL(KEYMGMT_LOAD, load_key),                \
      HBS_CALL(KEYMGMT_DUP, copy_key),                 \
      HBS_CALL(KEYMGMT_HAS, key_has),                  \
      HBS_CALL(KEYMGMT_VALIDATE, validate_key),        \
      HBS_CALL(KEYMGMT_MATCH, keys_match),             \
      HBS_CALL(KEYMGMT_IMPORT, import_key),            \
      HBS_CALL(KEYMGMT_IMPORT_TYPES, key_parts),       \
      HBS_CALL(KEYMGMT_EXPORT, export_key),            \
      HBS_CALL(KEYMGMT_EXPORT_TYPES, key_parts),       \
      HBS_CALL(KEYMGMT_GETTABLE_PARAMS, key_gettable), \
      HBS_CALL(KEYMGMT_GET_PARAMS, key_get),           \
      HBS_NO_MORE_CALLS,                               \
  }

KEY_CALLS(hss);
KEY_CALLS(xmss);
KEY_CALLS(xmssmt);

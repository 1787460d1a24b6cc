/* What the provider's files share. The calls that libcrypto makes are described in provider(7). */
#ifndef HBS_PROVIDER_PARTS_H
#define HBS_PROVIDER_PARTS_H

#include <openssl/core_dispatch.h>
#include <openssl/crypto.h>

#include "hbs/inspect.h"

/* An entry of a dispatch table, and the entry that ends one. */
#define HBS_CALL(id, function) \
  { OSSL_FUNC_##id, (void (*)(void))(function) }
#define HBS_NO_MORE_CALLS \
  { 0, NULL }

/* RFC 9802, Section 4: one identifier names both a key and its signatures. */
typedef struct hbs_algorithm {
  hbs_scheme scheme;
  const char* title;
  const char* name;
  const char* oid;
  const char* draft_oid; /* It is read but never written. Null for HSS. */
} hbs_algorithm;

extern const hbs_algorithm hbs_hss_algorithm, hbs_xmss_algorithm, hbs_xmssmt_algorithm;

/* A public key. It is plain data, so assignment copies it. */
typedef struct hbs_held_key {
  const hbs_algorithm* algorithm;
  size_t size;               /* 0 until a key is set. */
  uint8_t bytes[4 + 2 * 64]; /* The longest is XMSS with n = 64: OID, root and SEED. */
  hbs_params params;         /* Of the top tree. */
  uint32_t levels;
} hbs_held_key;

/* False, with `key` unchanged, unless `bytes` are a key of its algorithm and of a standard set. */
HBS_NODISCARD bool hbs_held_key_set(hbs_held_key* key, const uint8_t* bytes, size_t size);

/* For a key that is set. The message's hash comes from `library`. */
HBS_NODISCARD bool hbs_held_key_verifies(const hbs_held_key* held, OSSL_LIB_CTX* library,
                                         const uint8_t* message, size_t message_size,
                                         const uint8_t* signature, size_t signature_size);

typedef struct hbs_message {
  uint8_t* bytes;
  size_t size, room;
  int users; /* Nothing else changes while there are several. */
  CRYPTO_RWLOCK* lock;
} hbs_message;

/* Null stands for a message that is lost for lack of memory, and each call passes it on.
 * hbs_message_extend() takes the caller's share of `message`, and gives one of the longer one. */
HBS_NODISCARD hbs_message* hbs_message_new(void);
HBS_NODISCARD hbs_message* hbs_message_share(hbs_message* message);
HBS_NODISCARD hbs_message* hbs_message_extend(hbs_message* message, const uint8_t* piece,
                                              size_t size);
void hbs_message_free(hbs_message* message);

extern const OSSL_DISPATCH hbs_hss_key_calls[], hbs_xmss_key_calls[], hbs_xmssmt_key_calls[];
extern const OSSL_DISPATCH hbs_hss_decoder_calls[], hbs_xmss_decoder_calls[],
    hbs_xmssmt_decoder_calls[];
extern const OSSL_DISPATCH hbs_der_encoder_calls[], hbs_pem_encoder_calls[],
    hbs_text_encoder_calls[];
extern const OSSL_DISPATCH hbs_signature_calls[];

#endif

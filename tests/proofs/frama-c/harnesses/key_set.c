/* hbs_image_verify_keys() on a set of any size, with any keys revoked. The calls of src/image.c are
 * replaced by what harnesses/image.c proves of them. */
#include <src/key_entries.h>

#include "any.h"

static uint8_t context[1];

void hbs_hash_key(const uint8_t* key, size_t size, uint8_t hash[HBS_KEY_HASH_SIZE]) {
  expect_readable(key, size);
  Frama_C_make_unknown((char*)hash, HBS_KEY_HASH_SIZE);
}

hbs_status hbs_find_key_entry(const hbs_image_source* source, const uint8_t* hash,
                              uint8_t key[HBS_MAX_CARRIED_KEY], size_t* size) {
  expect(source->context == context);
  expect_readable(hash, HBS_KEY_HASH_SIZE);
  expect_readable(key, HBS_MAX_CARRIED_KEY);
  Frama_C_make_unknown((char*)key, HBS_MAX_CARRIED_KEY);
  *size = any(0, HBS_MAX_CARRIED_KEY);
  return any_of(HBS_READY, any_failure());
}

hbs_verdict hbs_image_verify(hbs_verifier* verifier, const hbs_image_request* request,
                             hbs_image_info* info) {
  /*@ assert \initialized(&request->source) && \initialized(&request->options); */
  /*@ assert request->source.context == &context[0] && request->key.scheme < 128; */
  expect_readable(request->key.data, request->key.size);
  FILL(*info), FILL(*verifier);
  verifier->checked = true;
  if (EITHER) {
    verifier->engine.status = EITHER ? HBS_ROLLED_BACK : any_failure();
  } else {
    verifier->engine.status = HBS_READY;
    verifier->inputs.key = request->key;
  }
  return hbs_verify_check(verifier);
}

/* Only a verifier that has been through hbs_image_verify() may be ready. */
hbs_verdict hbs_verify_check(hbs_verifier* verifier) {
  if (verifier->engine.status != HBS_READY) return (hbs_verdict){verifier->engine.status};
  /*@ assert verifier->checked; */
  return (hbs_verdict){HBS_VALID};
}

/* Each place holds a whole key in one table and a hash in the other. Every size is drawn at once,
 * and the smallest also one by one, with nothing after their last key. */
static hbs_key_set each_set_of_keys(void) {
  static hbs_key table[HBS_MAX_KEYS];
  static uint8_t whole[1], hash[HBS_KEY_HASH_SIZE];
  if (EITHER) return (hbs_key_set){NULL, any(HBS_MAX_KEYS + 1, UINT32_MAX), ANY_WORD};
  FILL(hash);
  const uint32_t odd = EITHER;
  for (uint32_t i = 0; i < HBS_MAX_KEYS; i++) {
    const hbs_scheme scheme = any(0, HBS_BY_HASH - 1);
    table[i] = i % 2 == odd ? (hbs_key){scheme, OPAQUE(whole), OPAQUE_SIZE(whole)}
                            : (hbs_key)HBS_KEY_BY_HASH(scheme, hash);
  }
  if (EITHER) return (hbs_key_set){table, any(0, HBS_MAX_KEYS), ANY_WORD};
  const uint32_t count = each(0, 2);
  return (hbs_key_set){table + HBS_MAX_KEYS - count, count, ANY_WORD};
}

int main(void) {
  hbs_image_request request;
  hbs_verifier verifier;
  hbs_image_info info;
  hbs_image_signer signer;
  FILL(request);
  request.source.context = context;
  const hbs_key_set set = each_set_of_keys();
  const hbs_status status = hbs_image_verify_keys(&verifier, &request, &set, &info, &signer).status;
  /*@ assert \initialized(&info) && \initialized(&signer.index); */
  if (status != HBS_VALID) return 0;
  expect(signer.index < HBS_MAX_KEYS);
  REACHED(valid);
  return 0;
}

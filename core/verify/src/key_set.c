/* Chooses which keys of a set to try on an image, and afterwards checks the choice once more. */
#include "bytes.h"
#include "key_entries.h"

static HBS_NOINLINE void hash_of(const hbs_key* key, uint8_t hash[HBS_KEY_HASH_SIZE]) {
  if (key->scheme & HBS_BY_HASH) {
    memcpy(hash, key->data, HBS_KEY_HASH_SIZE);
  } else {
    hbs_hash_key(key->data, key->size, hash);
  }
}

/* Tries first the keys that the image names or carries, and then the others. HBS_READY means that
 * the key at `signer->index` signed, and that the verdict stands in the verifier. */
HBS_INLINE hbs_status try_keys(hbs_verifier* verifier, hbs_image_request* request,
                               const hbs_key_set* set, hbs_image_info* info,
                               hbs_image_signer* signer) {
  hbs_key* key = &request->key;
  hbs_status failure = HBS_INVALID;
  uint32_t left_out = set->revoked;
  if (set->count > HBS_MAX_KEYS) return HBS_BAD_KEY;
  for (int round = 0; round < 2; round++) {
    for (uint32_t index = 0; index < set->count; index++) {
      if (left_out >> index & 1) continue;
      *key = set->keys[index];
      if (round == 0) {
        uint8_t hash[HBS_KEY_HASH_SIZE];
        size_t found;
        hash_of(key, hash);
        const hbs_status status = hbs_find_key_entry(&request->source, hash, signer->key, &found);
        if (status != HBS_READY) return status;
        if (found == 0) continue;
        if (found > HBS_KEY_HASH_SIZE)
          *key = (hbs_key){key->scheme & (HBS_BY_HASH - 1), signer->key, found};
      }
      if (key->scheme & HBS_BY_HASH) continue;
      left_out |= UINT32_C(1) << index;

      const hbs_status status = hbs_image_verify(verifier, request, info).status;
      if (status == HBS_VALID || status == HBS_ROLLED_BACK) {
        signer->index = index;
        return HBS_READY;
      }
      if (status == HBS_READ_FAILED || status == HBS_HASH_FAILED) return status;
      if (status != HBS_INVALID && status != HBS_MALFORMED) failure = status;
    }
  }
  return failure;
}

/* One glitch above could let in a revoked key, or a stranger's that came with the image. So the key
 * that the verifier really used is held against the set again. */
static HBS_NOINLINE void check_signer(hbs_verifier* verifier, const hbs_key_set* set,
                                      uint32_t index) {
  uint8_t trusted[HBS_KEY_HASH_SIZE];
  uint8_t used[HBS_KEY_HASH_SIZE];
  if (verifier->engine.status != HBS_READY) return;
  if (index < set->count && !(set->revoked >> index & 1)) {
    hash_of(&set->keys[index], trusted);
    hash_of(&verifier->inputs.key, used);
    if (memcmp(trusted, used, sizeof used) == 0) return;
  }
  verifier->engine.status = HBS_INVALID;
}

hbs_verdict hbs_image_verify_keys(hbs_verifier* verifier, const hbs_image_request* request,
                                  const hbs_key_set* set, hbs_image_info* info,
                                  hbs_image_signer* signer) {
  hbs_image_request keyed = *request;
  memset(verifier, 0, sizeof *verifier);
  memset(info, 0, sizeof *info);
  *signer = (hbs_image_signer){HBS_NO_SIGNER, {0}};
  const hbs_status status = try_keys(verifier, &keyed, set, info, signer);
  if (status != HBS_READY) verifier->engine.status = status;
  check_signer(verifier, set, signer->index);
  return hbs_verify_check(verifier);
}

/* hbs_image_parse(), hbs_find_key_entry() and hbs_image_verify(), on any request and any bytes.
 * Each read may give other bytes than the last did. */
#include "models/reader.h"

#include <src/image.c>

static hbs_image_request any_request(void) {
  static const hbs_options options = {0};
  static uint8_t buffer[1];
  hbs_image_request request;
  FILL(request);
  request.source.read = any(0, 1) ? hbs_read_mapped : callers_read;
  request.body.data = or_null(OPAQUE(buffer));
  request.options = or_null(&options);
  return request;
}

void parse(void) {
  const hbs_image_request request = any_request();
  hbs_image_info info;
  hbs_image_trailer trailer;
  the_request = &request;
  const hbs_status status = hbs_image_parse(&request.source, &info, &trailer);
  /*@ assert \initialized(&info) && \initialized(&trailer); */
  if (status == HBS_READY && trailer.format != 0) REACHED(parsed);
}

void find_key(void) {
  const hbs_image_request request = any_request();
  uint8_t hash[HBS_KEY_HASH_SIZE], key[HBS_MAX_CARRIED_KEY];
  size_t size;
  FILL(hash), FILL(key);
  the_request = &request;
  const hbs_status status = hbs_find_key_entry(&request.source, hash, key, &size);
  expect(size <= sizeof key);
  if (status == HBS_READY && size != 0) REACHED(found);

  hbs_hash_key(OPAQUE(key), OPAQUE_SIZE(key), hash);
}

void verify(void) {
  const hbs_image_request request = any_request();
  hbs_image_info info;
  hbs_verifier verifier;
  the_request = &request;
  the_verifier = &verifier;
  const hbs_status status = hbs_image_verify(&verifier, &request, &info).status;
  /*@ assert \initialized(&info); */
  if (status == HBS_VALID) REACHED(valid);
  if (status == HBS_ROLLED_BACK) REACHED(rolled_back);
  (void)hbs_verify_check(&verifier);
}

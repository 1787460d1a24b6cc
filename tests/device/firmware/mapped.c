/* The meter's adapter for a whole image in mapped flash. All that it needs is on the stack, the
 * request included, so the meter counts it. */
#include "hbs/key_set.h"

#if HBS_WITH_WATCHDOG
void hbs_feed_watchdog(void) {}
static uint8_t body[64 << 10];
#endif

/* The vector's message is the slot, and its signature one byte: the image's format. With the
 * watchdog, a second byte says whether the body is to be copied. */
int meter_verify(int scheme, const uint8_t* key, size_t key_size, const uint8_t* slot,
                 size_t slot_size, const uint8_t* format) {
  const hbs_image_request request = {
    .source = HBS_MAPPED_SOURCE(slot, slot_size),
    .format = *format,
    .key = {(hbs_scheme)scheme, key, key_size},
#if HBS_WITH_WATCHDOG
    .body = {format[1] ? body : NULL, sizeof body},
#endif
  };
  hbs_verifier verifier;
  hbs_image_info info;
#ifdef KEY_SET
  const hbs_key_set set = {&request.key, 1, 0};
  hbs_image_signer signer;
  return hbs_image_verify_keys(&verifier, &request, &set, &info, &signer).status != HBS_VALID;
#else
  return hbs_image_verify(&verifier, &request, &info).status != HBS_VALID;
#endif
}

/* The meter's adapter for a whole image in mapped flash. All that it needs is on the stack, the
 * request included, so the meter counts it. */
#include "hbs/image.h"

/* The vector's message is the slot, and its signature one byte: the image's format. */
int meter_verify(int scheme, const uint8_t* key, size_t key_size, const uint8_t* slot,
                 size_t slot_size, const uint8_t* format) {
  const hbs_image_request request = {
      .source = HBS_MAPPED_SOURCE(slot, slot_size),
      .format = *format,
      .key = {(hbs_scheme)scheme, key, key_size},
  };
  hbs_verifier verifier;
  hbs_image_info info;
  return hbs_image_verify(&verifier, &request, &info).status != HBS_VALID;
}

#if HBS_WITH_WATCHDOG
void hbs_feed_watchdog(void) {}
#endif

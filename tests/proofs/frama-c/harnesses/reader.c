/* That src/reader.h and src/watchdog.h read nothing uninitialised and form no stray pointer, which
 * WP leaves out. Bounds at every size are WP's part: these few sizes take every branch. */
#include "any.h"
#include "models/streams.h"

#include <src/image.c>

#define LONG 4097

static uint8_t slot[LONG];

bool callers_read(void* context, uint64_t offset, uint8_t* out, size_t size) {
  if (EITHER) return false;
  Frama_C_make_unknown((char*)out, size);
  return true;
}

hbs_status hbs_verify_init(hbs_verifier* verifier, const hbs_key* key, const uint8_t* signature,
                           size_t signature_size, const hbs_options* options) {
  expect_readable(signature, signature_size);
  return HBS_READY;
}

static uint32_t each_size(void) {
  static const uint32_t sizes[] = {0, 1, LONG, LONG + 1};
  return sizes[each(0, 3)];
}

int main(void) {
  static hbs_verifier verifier;
  uint8_t bytes[LONG + 1];
  FILL(slot);
  hbs_image_request request = {{EITHER ? hbs_read_mapped : callers_read, slot, sizeof slot}};
  hbs_buffer* room = &request.signature;
  if (EITHER) *room = (hbs_buffer){bytes, EITHER ? LONG - 1 : LONG};
  reader in = {&request.source, room, NULL, EITHER ? HBS_READY : HBS_MALFORMED, 0};
  if (EITHER) {
    in.engine = &verifier.engine;
    in.engine->status = HBS_READY;
    in.engine->tree.params.hash = &hbs_sha256;
    hbs_stream_begin(in.engine, &in.engine->stream, HBS_STREAM_MESSAGE);
  }
  const uint32_t size = each_size(), call = each(0, 3);
  if (call == 0 && take(&in, bytes, size)) expect_readable(bytes, size);
  if (call == 1) view(&in, room, size);
  if (call == 2 && fits(&in, room, 1)) pass(&in, size);
  if (call == 3) take_signature(&in, &verifier, &request, size);
  if (in.status == HBS_READY && in.offset == LONG) REACHED(read);
  return 0;
}

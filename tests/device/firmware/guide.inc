
/* Follows the examples of docs/device.md: supplies the drivers that they declare, and calls each on
 * the image in the slot. */
#include "board.h"

extern const uint8_t slot_start[];

static bool engine_works = true;

bool spi_flash_read(uint32_t address, uint8_t *out, size_t size) {
  for (size_t i = 0; i < size; i++) out[i] = slot_start[address - SLOT_ADDRESS + i];
  return true;
}

/* Like a real engine it holds one hash at a time, so overlapping streams would spoil the result. */
static hbs_hash_state engine_state;

bool sha256_engine_start(void) {
  hbs_sha256.init(&engine_state);
  return true;
}

bool sha256_engine_feed(const uint8_t *data, size_t size) {
  hbs_sha256.update(&engine_state, data, size);
  return true;
}

bool sha256_engine_read(uint8_t *digest, size_t size) {
  hbs_sha256.finish(&engine_state, digest, size);
  return engine_works;
}

uint32_t read_revocation_fuses(void) { return 2; } /* The spare key. */

static void report(const char *what, bool accepted) {
  board_print(what);
  board_print(accepted ? ":yes\n" : ":no\n");
}

int main(void) {
  static uint8_t ram[1024];
  const hbs_image_source source = {read_flash, NULL, SLOT_SIZE};
  hbs_image_info info;
  hbs_image_trailer trailer;
  if (hbs_image_parse(&source, &info, &trailer) != HBS_READY) return 1;
  const size_t size = (size_t)info.signed_size;
  const uint8_t *found = slot_start + trailer.signature.offset;

  report("message", is_signed(slot_start, size, found, trailer.signature.size));
  report("image", load_image(ram, sizeof ram, 3, &info).status == HBS_VALID && ram[255] == 255);
  report("mapped", slot_is_signed(slot_start, SLOT_SIZE, 3, &info));
  for (int run = 0; run < 2; run++, engine_works = false) {
    const hbs_verdict verdict =
        hbs_verify(&boot_key, slot_start, size, found, trailer.signature.size, &with_engine);
    report(engine_works ? "engine" : "broken-engine", verdict.status == HBS_VALID);
  }
  static const char *const places[] = {"signer:0\n", "signer:1\n", "signer:2\n"};
  const uint32_t signer = who_signed(slot_start, SLOT_SIZE, 3, &info);
  board_print(signer == HBS_NO_SIGNER ? "signer:none\n" : places[signer]);
  return 0;
}

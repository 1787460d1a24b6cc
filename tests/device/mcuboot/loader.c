/* Stands in for MCUboot: sets up one slot as a scenario says, asks the hook, and prints the answer,
 * the count of misuses, and the bytes of flash that were read. stand_in.py writes the scenario. */
#include <string.h>

#include "hbs/mcuboot.h"
#include "stand_in.h"

typedef struct span {
  uint32_t offset, size; /* In the scenario's file. */
} span;

typedef struct scenario {
  uint32_t image, slot, start, max_size;
  uint32_t counter, counter_fails, counter_is_full;
  uint32_t revoked, revoked_later;
  uint32_t first_bad_read, bad_reads, bad_reads_succeed;
  uint32_t key_is_loaded;
  span flash, header, ram, key_stream, true_hash;
  struct {
    uint32_t scheme; /* 0 ends the set. */
    span bytes;
  } keys[2][4];
} scenario;

#ifdef __arm__
#include "board.h"
static const scenario* read_scenario(void) { return (const scenario*)0x21000000; }
static void print(uint32_t word) { board_print_hex(word), board_print("\n"); }
#else
#include <stdio.h>
static const scenario* read_scenario(void) {
  static uint32_t file[1 << 18];
  return fread(file, 1, sizeof file, stdin) != 0 ? (const scenario*)file : NULL;
}
static void print(uint32_t word) { printf("%x\n", word); }
#endif

#ifdef MCUBOOT_FIH_PROFILE_MEDIUM
int FIH_SUCCESS = 0x1357, FIH_FAILURE = 0x2468, FIH_BOOT_HOOK_REGULAR = 0x3a5c, open_calls;
#else
int FIH_SUCCESS = 0, FIH_FAILURE = -1, FIH_BOOT_HOOK_REGULAR = 1;
#endif
uint32_t misuses;
uintptr_t IMAGE_RAM_BASE;

static const scenario* given;
static struct boot_loader_state state;
static uint32_t reads, bytes_read, key_readings;

static const uint8_t* bytes_of(span part) { return (const uint8_t*)given + part.offset; }

bool hbs_mcuboot_keys(int image, hbs_key_set* set) {
  static hbs_key tables[2][4];
  const bool later = image == (int)given->image && key_readings++ != 0;
  *set = (hbs_key_set){tables[image], 0, later ? given->revoked_later : given->revoked};
  for (uint32_t i = 0; i < 4 && given->keys[image][i].scheme != 0; i++) {
    const span key = given->keys[image][i].bytes;
    tables[image][set->count++] =
        (hbs_key){(hbs_scheme)given->keys[image][i].scheme, bytes_of(key), key.size};
  }
  return set->count != 0;
}

struct boot_loader_state* boot_get_loader_state(void) {
  return &state;
}

int flash_area_read(const struct flash_area* area, uint32_t offset, void* out, uint32_t size) {
  if (area != state.areas[given->slot] || (uint64_t)offset + size > given->flash.size) {
    misuses++;
    return -1;
  }
  memcpy(out, bytes_of(given->flash) + offset, size);
  bytes_read += size;
  if (reads++ - given->first_bad_read >= given->bad_reads) return 0;
  *(uint8_t*)out ^= 1;
  return given->bad_reads_succeed ? 0 : -1;
}

int flash_device_base(uint8_t device, uintptr_t* base) {
  *base = (uintptr_t)bytes_of(given->flash) - flash_area_get_off(NULL);
  return 0;
}

uint32_t bootutil_max_image_size(struct boot_loader_state* loader, const struct flash_area* area) {
  return given->max_size;
}

uint32_t boot_get_state_secondary_offset(struct boot_loader_state* loader,
                                         const struct flash_area* area) {
  return area == loader->areas[BOOT_SLOT_SECONDARY] ? given->start : 0;
}

int bootutil_img_hash(struct boot_loader_state* loader, struct image_header* header,
                      const struct flash_area* area, uint8_t* buffer, uint32_t buffer_size,
                      uint8_t* hash, uint8_t* seed, int seed_size) {
  const bool encrypted = given->slot == BOOT_SLOT_SECONDARY && IS_ENCRYPTED(header);
  if (encrypted && !ARE_SLOTS_EQUIVALENT() && !loader->keys[given->slot].valid) return -1;
  misuses += buffer_size % 16 != 0;
  memcpy(hash, bytes_of(given->true_hash), IMAGE_HASH_SIZE);
  return 0;
}

fih_ret boot_nv_security_counter_get(uint32_t image, fih_int* counter) {
  misuses += image != given->image;
  *counter = fih_int_encode((int)given->counter);
  FIH_RET(given->counter_fails ? FIH_FAILURE : FIH_SUCCESS);
}

fih_ret boot_nv_security_counter_is_update_possible(uint32_t image, uint32_t counter) {
  FIH_RET(given->counter_is_full ? FIH_FAILURE : FIH_SUCCESS);
}

/* Like MCUboot's, it gives 1 both for a key that is loaded and for an image that carries none. */
int boot_enc_load(struct boot_loader_state* loader, int slot, const struct image_header* header,
                  const struct flash_area* area, struct boot_status* status) {
  if (loader->keys[slot].valid || given->key_stream.size == 0) return 1;
  memset(status->enckey[slot], 0x77, sizeof status->enckey[slot]);
  return 0;
}

int boot_enc_set_key(struct enc_key_data* key, const uint8_t* bytes) {
  memcpy(key->schedule, bytes, sizeof key->schedule);
  key->valid = 1;
  return 0;
}

bool boot_enc_valid(const struct enc_key_data* key) { return key->valid; }

/* Like TinyCrypt's, these two wipe nothing, and cannot start inside a block. */
int boot_enc_drop(struct enc_key_data* key) { return key->valid = 0; }

void boot_enc_decrypt(struct enc_key_data* key, uint32_t offset, uint32_t size,
                      uint32_t offset_in_block, uint8_t* data) {
  if (!key->valid || key->schedule[0] != 0x77 || offset % 16 != 0 || offset_in_block != 0 ||
      offset + size > given->key_stream.size) {
    misuses++;
    return;
  }
  for (uint32_t i = 0; i < size; i++) data[i] ^= bytes_of(given->key_stream)[offset + i];
}

#if HBS_MCUBOOT_OWN_HOOKS
fih_ret boot_image_check_hook(int image, int slot) {
  FIH_DECLARE(answer, FIH_FAILURE);
  FIH_CALL(hbs_mcuboot_check, answer, image, slot);
  FIH_RET(answer);
}

static bool other_hooks_are_neutral(void) { return true; }
#else
static bool other_hooks_are_neutral(void) {
  return boot_read_image_header_hook(0, 0, NULL) == BOOT_HOOK_REGULAR &&
         boot_perform_update_hook(0, NULL, NULL) == BOOT_HOOK_REGULAR &&
         boot_read_swap_state_primary_slot_hook(0, NULL) == BOOT_HOOK_REGULAR &&
         boot_img_install_stat_hook(0, 0, NULL) == BOOT_HOOK_REGULAR &&
         boot_copy_region_post_hook(0, NULL, 0) == 0 &&
         boot_serial_uploaded_hook(0, NULL, 0) == 0 && boot_reset_request_hook(false) == 0;
}
#endif

int main(void) {
  given = read_scenario();
  const int slot = (int)given->slot;
  state.image = (int)given->image;
  state.areas[0] = (const struct flash_area*)&reads; /* Only their addresses matter. */
  state.areas[1] = (const struct flash_area*)&bytes_read;
  memcpy(&state.headers[slot], bytes_of(given->header), given->header.size);
  const uint32_t address = state.headers[slot].ih_load_addr;
  state.slot_usage[state.image] = (struct slot_usage_t){given->slot, address, given->ram.size};
  IMAGE_RAM_BASE = (uintptr_t)bytes_of(given->ram) - address;
  if (given->key_is_loaded) {
    memset(state.keys[slot].schedule, 0x77, sizeof state.keys[slot].schedule);
    state.keys[slot].valid = 1;
  }
  const struct enc_key_data key_before = state.keys[slot];

  FIH_DECLARE(answer, FIH_FAILURE);
  FIH_CALL(boot_image_check_hook, answer, state.image, slot);

  misuses += memcmp(&key_before, &state.keys[slot], sizeof key_before) != 0;
  misuses += !other_hooks_are_neutral();
  print(answer == FIH_FAILURE             ? 0
        : answer == FIH_BOOT_HOOK_REGULAR ? 1
        : answer == FIH_SUCCESS           ? 2
                                          : 3);
  print(misuses);
  print(bytes_read);
  return 0;
}

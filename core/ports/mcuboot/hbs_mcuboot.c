/* The verifier behind MCUboot's image hooks.
 *
 * The hook is told only an image's number and its slot. All else comes from the loader's private
 * state, so that we judge the very header, bytes and limits on which MCUboot goes on to act. */
#include <string.h>

#include "bootutil/boot_public_hooks.h"
#include "bootutil/crypto/sha.h"
#include "bootutil/security_cnt.h"
#include "bootutil_priv.h"
#include "hbs/mcuboot.h"

/* Configurations in which an image could run without our verdict, or could never run. */

#ifndef MCUBOOT_IMAGE_ACCESS_HOOKS
#error "Define MCUBOOT_IMAGE_ACCESS_HOOKS (CONFIG_BOOT_IMAGE_ACCESS_HOOKS=y), or nothing calls us"
#endif
#if defined(MCUBOOT_SINGLE_APPLICATION_SLOT) || \
    defined(MCUBOOT_SINGLE_APPLICATION_SLOT_RAM_LOAD) || defined(MCUBOOT_FIRMWARE_LOADER)
#error "Single-slot and firmware-loader builds never call the hook: use a mode with two slots"
#endif
#if !defined(MCUBOOT_VALIDATE_PRIMARY_SLOT) && !defined(MCUBOOT_DIRECT_XIP) && \
    !defined(MCUBOOT_RAM_LOAD)
#error "Define MCUBOOT_VALIDATE_PRIMARY_SLOT (CONFIG_BOOT_VALIDATE_SLOT0=y), or it boots unchecked"
#endif
#if defined(MCUBOOT_BOOT_GO_HOOKS) && !HBS_MCUBOOT_OWN_HOOKS
#error "With MCUBOOT_BOOT_GO_HOOKS a hook can boot past us: set HBS_MCUBOOT_OWN_HOOKS if none does"
#endif
#ifdef MCUBOOT_DECOMPRESS_IMAGES
#error "Turn off MCUBOOT_DECOMPRESS_IMAGES: an image loses our signature when it is decompressed"
#endif
#if defined(MCUBOOT_USE_TLV_ALLOW_LIST) && !HBS_MCUBOOT_ALONE
#error "Turn off MCUBOOT_USE_TLV_ALLOW_LIST, which refuses our signature. We keep our own list"
#endif
#if HBS_MCUBOOT_ALONE && \
    (defined(MCUBOOT_UUID_VID) || defined(MCUBOOT_UUID_CID) || defined(MCUBOOT_SIGN_PURE))
#error "HBS_MCUBOOT_ALONE would skip the checks of MCUBOOT_UUID_* or MCUBOOT_SIGN_PURE: turn it off"
#endif

#if HBS_MCUBOOT_CHUNK_SIZE < 16
#error "HBS_MCUBOOT_CHUNK_SIZE must be at least 16"
#endif

#if HBS_MCUBOOT_ALONE
#define ACCEPTED FIH_SUCCESS
#else
#define ACCEPTED FIH_BOOT_HOOK_REGULAR
#endif

/* With RAM load, MCUboot has decrypted the copy before it calls us. */
#if defined(MCUBOOT_ENC_IMAGES) && !defined(MCUBOOT_RAM_LOAD)
#define DECRYPTS 1
#else
#define DECRYPTS 0
#endif

/* We guard against glitches if MCUboot does. Otherwise one in its own code would do as well. */
#ifdef MCUBOOT_FIH_PROFILE_OFF
#define HARDENED 0
#else
#define HARDENED 1
#endif

/* MCUboot erases an update that is refused, so one bad read must not be enough for that. */
#define TRIES 2

#define CIPHER_BLOCK 16

/* False for the slot from which an update is first installed. */
#define RUNS_FROM(index) ((index) == BOOT_SLOT_PRIMARY || ARE_SLOTS_EQUIVALENT())

static uint8_t signature[HBS_MCUBOOT_SIGNATURE_SIZE];
static uint32_t chunk[(HBS_MCUBOOT_CHUNK_SIZE + 3) / 4]; /* Some drivers read only into words. */

typedef struct slot {
  struct boot_loader_state* state;
  int image;
  int index;
  struct image_header* header; /* The one on which MCUboot acts. */
  const struct flash_area* area;
  uint32_t start; /* Of the image in the area. */
  hbs_image_request request;
#if DECRYPTS
  struct enc_key_data* key; /* Null if the body is plain. */
#endif
} slot;

/* Reading. */

#if DECRYPTS
/* Decrypts the part of the body that lies in these bytes. Only from the start of a block does every
 * back end of MCUboot get that right. */
static void decrypt(const slot* in, uint32_t offset, uint8_t* data, uint32_t size) {
  const uint32_t body = in->header->ih_hdr_size, body_end = body + in->header->ih_img_size;
  const uint32_t end = offset + size < body_end ? offset + size : body_end;
  uint32_t at = offset < body ? body : offset;
  const uint32_t skew = (at - body) % CIPHER_BLOCK;
  if (skew != 0 && at < end) {
    uint8_t stream[CIPHER_BLOCK] = {0};
    boot_enc_decrypt(in->key, at - body - skew, CIPHER_BLOCK, 0, stream);
    for (uint32_t i = skew; i < CIPHER_BLOCK && at < end; i++) data[at++ - offset] ^= stream[i];
  }
  if (at < end) boot_enc_decrypt(in->key, at - body, end - at, 0, data + (at - offset));
}
#endif

static bool read_image(const slot* in, uint32_t offset, void* out, size_t size) {
#ifdef MCUBOOT_RAM_LOAD
  return hbs_read_mapped(in->request.source.context, offset, out, size);
#else
  return flash_area_read(in->area, in->start + offset, out, (uint32_t)size) == 0;
#endif
}

/* The verifier's source. */
static bool read_plain(void* context, uint64_t wide_offset, uint8_t* out, size_t size) {
  const slot* in = context;
  const uint32_t offset = (uint32_t)wide_offset; /* It lies within the slot. */
  if (!read_image(in, offset, out, size)) return false;
#if DECRYPTS
  if (in->key != NULL) decrypt(in, offset, out, (uint32_t)size);
#endif
  /* The verifier reads a header whole. Flash that has changed must not show it another. */
  return offset != 0 || memcmp(out, in->header, size) == 0;
}

#if defined(MCUBOOT_RAM_LOAD) || HBS_MCUBOOT_MAPPED
static bool read_in_place(slot* in, uintptr_t address, uint32_t size) {
  in->request =
      (hbs_image_request){.source = HBS_MAPPED_SOURCE(address, size), .format = HBS_MCUBOOT_FORMAT};
  return size >= sizeof *in->header &&
         memcmp((const void*)address, in->header, sizeof *in->header) == 0;
}
#endif

/* The source ends where the slot's trailer needs its room. */
static bool find_image(slot* in, int image, int index) {
  struct boot_loader_state* state = in->state = boot_get_loader_state();
  in->image = image;
  in->index = index;
  in->header = boot_img_hdr(state, (size_t)in->index);
  in->area = BOOT_IMG_AREA(state, in->index);
  if (in->image != BOOT_CURR_IMG(state) || in->area == NULL) return false;
  const uint32_t room = bootutil_max_image_size(state, in->area);
  in->request = (hbs_image_request){.source = {read_plain, in, room},
                                    .format = HBS_MCUBOOT_FORMAT,
                                    .signature = {signature, sizeof signature},
                                    .chunk = {(uint8_t*)chunk, sizeof chunk}};
#ifdef MCUBOOT_SWAP_USING_OFFSET
  in->start = boot_get_state_secondary_offset(state, in->area);
#else
  in->start = 0;
#endif

#ifdef MCUBOOT_RAM_LOAD
  /* The copy will run, whatever the flash now holds. MCUboot has checked where it lies. */
  const struct slot_usage_t* copy = &state->slot_usage[in->image];
  return copy->active_slot == (uint32_t)in->index && copy->img_sz <= room &&
         read_in_place(in, IMAGE_RAM_BASE + copy->img_dst, copy->img_sz);
#else
#ifdef MCUBOOT_SERIAL
  /* Serial recovery asks about the images that it lists, and keeps their headers to itself. */
  static struct image_header listed;
  if (in->header->ih_magic != IMAGE_MAGIC) {
    in->header = &listed;
    if (!read_image(in, 0, &listed, sizeof listed)) return false;
  }
#endif
#if HBS_MCUBOOT_MAPPED
  uintptr_t base;
  if (RUNS_FROM(in->index) && flash_device_base(flash_area_get_device_id(in->area), &base) == 0) {
    return read_in_place(in, base + flash_area_get_off(in->area), room);
  }
#endif
  return true;
#endif
}

/* The unprotected entries. */

static bool is_within(uint32_t type, uint32_t first, uint32_t last) {
  return type >= first && type <= last;
}

/* Anyone can add an entry here, and MCUboot would believe a boot record, a security counter or a
 * dependency. Its own list of harmless types would refuse our signature, so this one replaces it.
 */
static bool may_be_unprotected(uint32_t type) {
  return is_within(type, IMAGE_TLV_KEYHASH, IMAGE_TLV_PUBKEY) ||
         is_within(type, IMAGE_TLV_SHA256, IMAGE_TLV_SHA512) ||
         is_within(type, IMAGE_TLV_RSA2048_PSS, HBS_TLV_MCUBOOT_LMS) ||
         is_within(type, IMAGE_TLV_ENC_RSA2048, IMAGE_TLV_ENC_X25519_SHA512) ||
         is_within(type, HBS_TLV_SIGNATURE(HBS_LMS), HBS_TLV_SIGNATURE(HBS_XMSSMT));
}

/* No signature covers the entry with the image's hash. If we alone decide, it would cost a second
 * pass over the image at every boot, so we check it only in an update that is to be installed, and
 * where measured boot reports it. */
static bool accepts_hash(slot* in, uint32_t offset, uint32_t size) {
#if HBS_MCUBOOT_ALONE
  if (size != IMAGE_HASH_SIZE) return false;
#ifndef MCUBOOT_MEASURED_BOOT
  if (RUNS_FROM(in->index)) return true;
#endif
  uint8_t claimed[IMAGE_HASH_SIZE], hash[IMAGE_HASH_SIZE];
  const int failed = bootutil_img_hash(in->state, in->header, in->area, (uint8_t*)chunk,
                                       sizeof chunk / CIPHER_BLOCK * CIPHER_BLOCK, hash, NULL, 0);
  return !failed && read_image(in, offset, claimed, size) && memcmp(claimed, hash, size) == 0;
#else
  (void)in, (void)offset, (void)size; /* MCUboot will check it. */
  return true;
#endif
}

/* For an image that the verifier has accepted, and whose entries thus lie within the slot. */
static bool check_unprotected_entries(slot* in, uint32_t offset) {
  struct image_tlv_info area;
  if (!read_image(in, offset, &area, sizeof area)) return false;
  const uint32_t end = offset + area.it_tlv_tot;
  bool has_hash = false;
  for (offset += sizeof area; offset < end;) {
    struct image_tlv entry;
    if (!read_image(in, offset, &entry, sizeof entry)) return false;
    if (!may_be_unprotected(entry.it_type)) return false;
    offset += sizeof entry;
    if (entry.it_type == EXPECTED_HASH_TLV) {
      if (!accepts_hash(in, offset, entry.it_len)) return false;
      has_hash = true;
    }
    offset += entry.it_len;
  }
  return has_hash; /* MCUboot and its update tools name an image by it. */
}

/* The verdict. */

#if BOOT_IMAGE_NUMBER > 1 && !defined(MCUBOOT_UUID_CID)
/* An HSS key of one level is an LMS key behind this count. Anyone can turn a signature under the
 * one into a signature under the other. */
static const uint8_t one_level[] = {0, 0, 0, 1};

static bool hashes_to(const hbs_key* key, const hbs_key* fused) {
  const bool adds = key->scheme == HBS_LMS && fused->scheme == (HBS_HSS | HBS_BY_HASH);
  const bool drops = key->scheme == HBS_HSS && fused->scheme == (HBS_LMS | HBS_BY_HASH);
  const size_t skip = drops && key->size > sizeof one_level ? sizeof one_level : 0;
  hbs_hash_state state;
  uint8_t hash[HBS_KEY_HASH_SIZE];
  hbs_sha256.init(&state);
  if (adds) hbs_sha256.update(&state, one_level, sizeof one_level);
  hbs_sha256.update(&state, key->data + skip, key->size - skip);
  hbs_sha256.finish(&state, hash, sizeof hash);
  return memcmp(hash, fused->data, sizeof hash) == 0;
}

static bool is_same_key(const hbs_key* a, const hbs_key* b) {
  if ((a->scheme ^ b->scheme) & HBS_BY_HASH)
    return b->scheme & HBS_BY_HASH ? hashes_to(a, b) : hashes_to(b, a);
  const size_t size = a->size < b->size ? a->size : b->size; /* Without that count. */
  return memcmp(a->data + a->size - size, b->data + b->size - size, size) == 0;
}

static bool shares_a_key(int image, const hbs_key_set* set) {
  for (int other_image = 0; other_image < BOOT_IMAGE_NUMBER; other_image++) {
    hbs_key_set other;
    if (other_image == image || !hbs_mcuboot_keys(other_image, &other)) continue;
    for (uint32_t pair = 0; pair < set->count * other.count; pair++) {
      if (is_same_key(&set->keys[pair / other.count], &other.keys[pair % other.count])) return true;
    }
  }
  return false;
}
#else
#define shares_a_key(image, set) false
#endif

#if HBS_MCUBOOT_ALONE && defined(MCUBOOT_HW_ROLLBACK_PROT)
/* An image with no counter must not get in: once it was confirmed, MCUboot could never boot it. */
static fih_ret check_counter(int image, const volatile hbs_image_info* info) {
  FIH_DECLARE(outcome, FIH_FAILURE);
  fih_int stored = fih_int_encode(INT32_MAX);
  FIH_CALL(boot_nv_security_counter_get, outcome, (uint32_t)image, &stored);
  if (FIH_NOT_EQ(outcome, FIH_SUCCESS) || !info->has_security_counter ||
      info->security_counter < (uint32_t)fih_int_decode(stored)) {
    FIH_RET(FIH_FAILURE);
  }
#ifdef MCUBOOT_HW_ROLLBACK_PROT_COUNTER_LIMITED
  if (info->security_counter > (uint32_t)fih_int_decode(stored)) {
    FIH_CALL(boot_nv_security_counter_is_update_possible, outcome, (uint32_t)image,
             info->security_counter);
  }
#endif
  FIH_RET(outcome);
}
#endif

static fih_ret verify(slot* in) {
  hbs_verifier verifier;
  hbs_image_signer signer;
  hbs_image_info info;
  hbs_key_set set;
  if (HARDENED) verifier.engine.status = HBS_MISUSED; /* Or it may hold another image's verdict. */
  if (!hbs_mcuboot_keys(in->image, &set) || shares_a_key(in->image, &set) ||
      hbs_image_verify_keys(&verifier, &in->request, &set, &info, &signer).status != HBS_VALID ||
      !check_unprotected_entries(in, (uint32_t)info.signed_size)) {
    FIH_RET(FIH_FAILURE);
  }

  /* One skipped instruction must not undo a refusal, so the fuses and the verdict are read again.
   */
  if (HARDENED &&
      (!hbs_mcuboot_keys(in->image, &set) || hbs_verify_check(&verifier).status != HBS_VALID ||
       (set.revoked >> signer.index & 1) != 0)) {
    FIH_RET(FIH_FAILURE);
  }
#if HBS_MCUBOOT_ALONE && defined(MCUBOOT_HW_ROLLBACK_PROT)
  for (volatile int reading = 0; reading < 1 + HARDENED; reading++) {
    FIH_DECLARE(outcome, FIH_FAILURE);
    FIH_CALL(check_counter, outcome, in->image, &info);
    if (FIH_NOT_EQ(outcome, FIH_SUCCESS)) FIH_RET(FIH_FAILURE);
  }
#endif
  FIH_RET(ACCEPTED);
}

#if DECRYPTS
static void wipe(void* memory, size_t size) {
  for (volatile uint8_t* byte = memory; size != 0; size--) *byte++ = 0;
}

/* Signatures cover the plain text. A key that we load is forgotten again: MCUboot would take it for
 * one that it had loaded itself, and not save it for a swap that loses power. */
static fih_ret verify_decrypted(slot* in) {
  FIH_DECLARE(answer, FIH_FAILURE);
  struct boot_status unwrapped;
  struct enc_key_data* key = BOOT_CURR_ENC_SLOT(in->state, in->index);
  const bool encrypted = in->index == BOOT_SLOT_SECONDARY && IS_ENCRYPTED(in->header);
  const bool ours = encrypted && !boot_enc_valid(key);
  if (ours && boot_enc_load(in->state, in->index, in->header, in->area, &unwrapped) == 0) {
    (void)boot_enc_set_key(key, unwrapped.enckey[in->index]);
  }
  wipe(&unwrapped, sizeof unwrapped);
  in->key = encrypted ? key : NULL;
  if (!encrypted || boot_enc_valid(key)) FIH_CALL(verify, answer, in);
  if (ours) {
    (void)boot_enc_drop(key);
    wipe(key, sizeof *key);
  }
  FIH_RET(answer);
}
#else
#define verify_decrypted verify
#endif

fih_ret hbs_mcuboot_check(int image, int slot_index) {
  FIH_DECLARE(answer, FIH_FAILURE);
  for (int tries = 0; tries < TRIES && FIH_NOT_EQ(answer, ACCEPTED); tries++) {
    slot in;
    if (find_image(&in, image, slot_index)) FIH_CALL(verify_decrypted, answer, &in);
  }
  FIH_RET(answer);
}

/* MCUboot has no default for any of its hooks. All but the first leave it to go on as usual. */
#if !HBS_MCUBOOT_OWN_HOOKS
fih_ret boot_image_check_hook(int image, int slot_index) {
  FIH_DECLARE(answer, FIH_FAILURE);
  FIH_CALL(hbs_mcuboot_check, answer, image, slot_index);
  FIH_RET(answer);
}

int boot_read_image_header_hook(int image, int slot_index, struct image_header* header) {
  (void)image, (void)slot_index, (void)header;
  return BOOT_HOOK_REGULAR;
}

int boot_perform_update_hook(int image, struct image_header* header,
                             const struct flash_area* area) {
  (void)image, (void)header, (void)area;
  return BOOT_HOOK_REGULAR;
}

int boot_read_swap_state_primary_slot_hook(int image, struct boot_swap_state* state) {
  (void)image, (void)state;
  return BOOT_HOOK_REGULAR;
}

int boot_img_install_stat_hook(int image, int slot_index, int* status) {
  (void)image, (void)slot_index, (void)status;
  return BOOT_HOOK_REGULAR;
}

int boot_copy_region_post_hook(int image, const struct flash_area* area, size_t size) {
  (void)image, (void)area, (void)size;
  return 0;
}

int boot_serial_uploaded_hook(int image, const struct flash_area* area, size_t size) {
  (void)image, (void)area, (void)size;
  return 0;
}

int boot_reset_request_hook(bool force) {
  (void)force;
  return 0;
}
#endif

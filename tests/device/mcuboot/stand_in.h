/* What the glue needs of MCUboot's headers, written anew from its interface. stand_in.py makes each
 * of those headers include this one. */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fault hardening. MCUboot hangs where we count a misuse. */

extern uint32_t misuses;
extern int FIH_SUCCESS, FIH_FAILURE, FIH_BOOT_HOOK_REGULAR;
typedef int fih_ret;
#define FIH_DECLARE(name, value) fih_ret name = value
#define FIH_NOT_EQ(a, b) (a != b)

#ifdef MCUBOOT_FIH_PROFILE_MEDIUM
typedef struct {
  int value, inverse;
} fih_int;
static inline fih_int fih_int_encode(int value) { return (fih_int){value, ~value}; }
static inline int fih_int_decode(fih_int number) { return number.value; }
extern int open_calls;
#define FIH_CALL(function, result, ...)  \
  do {                                   \
    const int before = open_calls++;     \
    result = function(__VA_ARGS__);      \
    if (open_calls != before) misuses++; \
  } while (0)
#define FIH_RET(result) \
  do {                  \
    open_calls--;       \
    return result;      \
  } while (0)
#else
#define MCUBOOT_FIH_PROFILE_OFF
typedef int fih_int;
#define fih_int_encode(value) (value)
#define fih_int_decode(number) (number)
#define FIH_CALL(function, result, ...) result = function(__VA_ARGS__)
#define FIH_RET(result) return result
#endif

/* Images. */

#define IMAGE_MAGIC 0x96f3b83dU
#define IS_ENCRYPTED(header) (((header)->ih_flags & 0x0c) != 0)
enum {
  IMAGE_TLV_KEYHASH = 0x01,
  IMAGE_TLV_PUBKEY = 0x02,
  IMAGE_TLV_SHA256 = 0x10,
  IMAGE_TLV_SHA512 = 0x12,
  IMAGE_TLV_RSA2048_PSS = 0x20,
  IMAGE_TLV_ENC_RSA2048 = 0x30,
  IMAGE_TLV_ENC_X25519_SHA512 = 0x34
};
#ifdef MCUBOOT_SHA512
enum { EXPECTED_HASH_TLV = IMAGE_TLV_SHA512, IMAGE_HASH_SIZE = 64 };
#else
enum { EXPECTED_HASH_TLV = IMAGE_TLV_SHA256, IMAGE_HASH_SIZE = 32 };
#endif

struct image_header {
  uint32_t ih_magic, ih_load_addr;
  uint16_t ih_hdr_size, ih_protect_tlv_size;
  uint32_t ih_img_size, ih_flags, rest[3];
};
struct image_tlv_info {
  uint16_t it_magic, it_tlv_tot;
};
struct image_tlv {
  uint16_t it_type, it_len;
};

/* The loader's private state. */

#ifndef BOOT_IMAGE_NUMBER
#define BOOT_IMAGE_NUMBER 1
#endif
enum { BOOT_SLOT_PRIMARY, BOOT_SLOT_SECONDARY };
#if defined(MCUBOOT_DIRECT_XIP) || defined(MCUBOOT_RAM_LOAD)
#define ARE_SLOTS_EQUIVALENT() 1
#else
#define ARE_SLOTS_EQUIVALENT() 0
#endif

struct flash_area;
struct boot_swap_state;
struct boot_status {
  uint8_t enckey[2][16];
};
struct enc_key_data {
  uint8_t valid, schedule[16];
};
struct boot_loader_state {
  int image;
  struct image_header headers[2];
  const struct flash_area* areas[2];
  struct enc_key_data keys[2];
  struct slot_usage_t {
    uint32_t active_slot, img_dst, img_sz;
  } slot_usage[BOOT_IMAGE_NUMBER];
};
#define BOOT_CURR_IMG(state) ((state)->image)
#define BOOT_IMG_AREA(state, slot) ((state)->areas[slot])
#define BOOT_CURR_ENC_SLOT(state, slot) (&(state)->keys[slot])
#define boot_img_hdr(state, slot) (&(state)->headers[slot])
extern uintptr_t IMAGE_RAM_BASE;

struct boot_loader_state* boot_get_loader_state(void);
int flash_area_read(const struct flash_area* area, uint32_t offset, void* out, uint32_t size);
int flash_device_base(uint8_t device, uintptr_t* base);
#define flash_area_get_device_id(area) 0
#define flash_area_get_off(area) 0x8000
uint32_t bootutil_max_image_size(struct boot_loader_state* state, const struct flash_area* area);
uint32_t boot_get_state_secondary_offset(struct boot_loader_state* state,
                                         const struct flash_area* area);
int bootutil_img_hash(struct boot_loader_state* state, struct image_header* header,
                      const struct flash_area* area, uint8_t* buffer, uint32_t buffer_size,
                      uint8_t* hash, uint8_t* seed, int seed_size);

fih_ret boot_nv_security_counter_get(uint32_t image, fih_int* counter);
fih_ret boot_nv_security_counter_is_update_possible(uint32_t image, uint32_t counter);

int boot_enc_load(struct boot_loader_state* state, int slot, const struct image_header* header,
                  const struct flash_area* area, struct boot_status* status);
int boot_enc_set_key(struct enc_key_data* key, const uint8_t* bytes);
bool boot_enc_valid(const struct enc_key_data* key);
int boot_enc_drop(struct enc_key_data* key);
void boot_enc_decrypt(struct enc_key_data* key, uint32_t offset, uint32_t size,
                      uint32_t offset_in_block, uint8_t* data);

/* The hooks. */

#define BOOT_HOOK_REGULAR 1
fih_ret boot_image_check_hook(int image, int slot);
int boot_read_image_header_hook(int image, int slot, struct image_header* header);
int boot_perform_update_hook(int image, struct image_header* header, const struct flash_area* area);
int boot_read_swap_state_primary_slot_hook(int image, struct boot_swap_state* state);
int boot_img_install_stat_hook(int image, int slot, int* status);
int boot_copy_region_post_hook(int image, const struct flash_area* area, size_t size);
int boot_serial_uploaded_hook(int image, const struct flash_area* area, size_t size);
int boot_reset_request_hook(bool force);

#endif

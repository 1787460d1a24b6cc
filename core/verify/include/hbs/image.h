/* Verifies firmware images in MCUboot's layout, through a read callback or in mapped memory.
 *
 *   header | header padding | body | protected entries | unprotected entries
 *   <------------------ signed ---------------------->
 *
 * The unprotected area only carries signatures, and keys for hbs/key_set.h. No other value in it
 * affects the verdict, not even a key hash or the image hash. Bytes after it, such as the rest of a
 * slot, are not read. */
#ifndef HBS_IMAGE_H
#define HBS_IMAGE_H

#include "hbs/verify.h"

HBS_BEGIN_C

#define HBS_IMAGE_MAGIC UINT32_C(0x96F3B83D)
#define HBS_IMAGE_HEADER_SIZE 32 /* Without padding. */
#define HBS_IMAGE_PROTECTED_MAGIC 0x6908
#define HBS_IMAGE_UNPROTECTED_MAGIC 0x6907

/* Types of entry. */
#define HBS_TLV_KEY_HASH 0x01
#define HBS_TLV_PUBLIC_KEY 0x02
#define HBS_TLV_SHA256 0x10
#define HBS_TLV_MCUBOOT_LMS 0x26
#define HBS_TLV_SECURITY_COUNTER 0x50
#define HBS_TLV_INFINEON_LMS 0x100
#define HBS_TLV_INFINEON_XMSS 0x101
#define HBS_TLV_TUNING_COUNTER 0x48A0
#define HBS_TLV_SIGNATURE(scheme) (0x48A0 + (scheme))

typedef uint8_t hbs_image_format;
#define HBS_FORMAT_IMAGE 1       /* HBS_TLV_SIGNATURE: the message is the signed bytes. */
#define HBS_FORMAT_MCUBOOT_LMS 2 /* HBS_TLV_MCUBOOT_LMS: bare LMS, on their SHA-256. */
#define HBS_FORMAT_INFINEON 3    /* HBS_TLV_INFINEON_*: bare LMS or XMSS, on their SHA-256. */

typedef struct hbs_image_source {
  /* Fills all of `out` and returns true. Never asked for 0 bytes, nor for any beyond `size`. */
  bool (*read)(void* context, uint64_t offset, uint8_t* out, size_t size);
  void* context;
  uint64_t size; /* Of the slot or file. */
} hbs_image_source;

/* Initialises the source for a slot that the processor reads as memory. Such a request may leave
 * out its `signature` and `chunk`, and those bytes are then used where they lie. That suits only
 * memory which nobody else can change, such as internal flash. */
#define HBS_MAPPED_SOURCE(start, size) \
  { hbs_read_mapped, (void*)(start), (size) }
bool hbs_read_mapped(void* start, uint64_t offset, uint8_t* out, size_t size);

/* Part of an image. The size is 0 if it is absent. */
typedef struct hbs_image_span {
  uint64_t offset;
  uint32_t size;
} hbs_image_span;

typedef struct hbs_image_version {
  uint8_t major;
  uint8_t minor;
  uint16_t revision;
  uint32_t build;
} hbs_image_version;

/* The fields that the signature covers. */
typedef struct hbs_image_info {
  uint32_t load_address;
  uint32_t flags;
  hbs_image_version version;
  uint16_t header_size;    /* With padding: the body's offset. */
  uint16_t protected_size; /* 0 if there is no such area. */
  uint32_t body_size;
  uint32_t security_counter; /* 0 if there is none. */
  bool has_security_counter;
  uint64_t signed_size;
  hbs_image_span tuning_counter; /* The entry's value, padding included. */
} hbs_image_info;

/* The unprotected area, which anyone can change. Of several entries of a kind, the first counts. */
typedef struct hbs_image_trailer {
  hbs_image_format format; /* Of the signature; 0 if there is none, or only Infineon's. */
  hbs_scheme scheme;
  hbs_image_span signature;
  hbs_image_span key_hash; /* The entry directly before the signature, if that is a key hash. */
  hbs_image_span image_hash;
  uint64_t end; /* The size of the whole image. */
} hbs_image_trailer;

typedef struct hbs_buffer {
  uint8_t* data;
  size_t size;
} hbs_buffer;

typedef struct hbs_image_request {
  hbs_image_source source;
  hbs_image_format format;
  hbs_key key; /* Its scheme, which must suit the format, selects the type of signature entry. */
  uint32_t min_security_counter;
  hbs_buffer signature; /* Room for the signature; 65,535 bytes hold any. */
  hbs_buffer chunk;     /* Room for one read, of any size but 0. Multiples of 64 hash fastest. */
  /* Optional. The body is read into here and hashed from here, so that what runs is what was
   * verified. Unless the verdict is HBS_VALID, it is left holding unverified bytes. */
  hbs_buffer body;
  const hbs_options* options;
} hbs_image_request;

/* Verifies the image, using `verifier` as its workspace. Afterwards hbs_verify_check(verifier)
 * repeats the verdict. The request's buffers must not overlap.
 *
 * Every entry of the key's type is tried in turn until one is valid, so that no entry can hide
 * another. Each well-formed one costs a whole verification, in which no byte is read twice.
 *
 * `info` is filled from the very bytes that were hashed if the verdict is HBS_VALID or
 * HBS_ROLLED_BACK, and zeroed otherwise. Beside the failures of hbs_verify_check() there are
 * HBS_READ_FAILED and HBS_TOO_LARGE. A missing signature is HBS_MALFORMED. If several all fail,
 * HBS_INVALID outranks HBS_TOO_LARGE, and that outranks HBS_MALFORMED. */
HBS_NODISCARD hbs_verdict hbs_image_verify(hbs_verifier* verifier, const hbs_image_request* request,
                                           hbs_image_info* info);

/* Reads the structure alone, skipping the body. It authenticates nothing: use it to describe an
 * image or to choose which key to try first. Returns HBS_READY, HBS_MALFORMED or HBS_READ_FAILED.
 */
HBS_NODISCARD hbs_status hbs_image_parse(const hbs_image_source* source, hbs_image_info* info,
                                         hbs_image_trailer* trailer);

HBS_END_C

#endif

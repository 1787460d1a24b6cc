/* The one parser of images. Whatever it learns of the signed part, it learns while hashing it. */
#include "hbs/image.h"

#include "bytes.h"
#include "key_entries.h"
#include "reader.h"

/* An area starts with a magic and a total, an entry with a type and a size. */
#define PAIR_SIZE 4
#define IMAGE_HASH_SIZE 32

/* Offsets in the header. */
#define LOAD_ADDRESS_AT 4
#define FLAGS_AT 16

typedef struct entry {
  uint16_t type;
  uint16_t size;
} entry;

/*@ requires size != 0 && offset <= SIZE_MAX && readable((uint8_t*)start + offset, size);
    requires \object_pointer((uint8_t*)start) && writable(out, size);
    requires \base_addr(out) != \base_addr((uint8_t*)start);
    assigns out[0 .. size - 1];
    ensures written(out, size); */
bool hbs_read_mapped(void* start, uint64_t offset, uint8_t* out, size_t size) {
  copy_fed(out, (const uint8_t*)start + (size_t)offset, size);
  return true;
}

/* A glitch can end take() after the read but before the hashing, with no failure recorded. Were
 * those bytes believed, they would be read once more, and hashed, as the entry's value. */
static entry take_pair(reader* in) {
  uint8_t bytes[PAIR_SIZE] = {0};
  if (!take(in, bytes, sizeof bytes)) return (entry){0, 0};
  return (entry){load_le16(bytes), load_le16(bytes + 2)};
}

/* Reads the start of an area and returns where it ends. */
static uint64_t open_area(reader* in, uint16_t magic) {
  const uint64_t start = in->offset;
  const entry area = take_pair(in);
  require(in, area.type == magic && area.size >= PAIR_SIZE && start + area.size <= in->source->size,
          HBS_MALFORMED);
  return start + area.size;
}

/* Reads the start of the next entry, which must lie wholly inside its area. False at the end. */
static bool next_entry(reader* in, uint64_t end, entry* out) {
  if (in->offset >= end || !require(in, in->offset + PAIR_SIZE <= end, HBS_MALFORMED)) return false;
  *out = take_pair(in);
  return require(in, in->offset + out->size <= end, HBS_MALFORMED);
}

static void read_header(reader* in, uint8_t header[HBS_IMAGE_HEADER_SIZE], hbs_image_info* info) {
  if (!take(in, header, HBS_IMAGE_HEADER_SIZE)) return;
  info->load_address = load_le32(header + LOAD_ADDRESS_AT);
  info->header_size = load_le16(header + 8);
  info->protected_size = load_le16(header + 10);
  info->body_size = load_le32(header + 12);
  info->flags = load_le32(header + FLAGS_AT);
  info->version =
      (hbs_image_version){header[20], header[21], load_le16(header + 22), load_le32(header + 24)};
  info->signed_size = (uint64_t)info->header_size + info->body_size + info->protected_size;
  require(in, load_le32(header) == HBS_IMAGE_MAGIC && info->header_size >= HBS_IMAGE_HEADER_SIZE,
          HBS_MALFORMED);
}

/* Leaves the security counter's own bytes in `counter`, if there is one. */
static void read_protected_area(reader* in, hbs_image_info* info, uint8_t counter[4]) {
  /* Forget any earlier reading, whose signature was not valid. */
  memset(counter, 0, 4);
  info->has_security_counter = false;
  info->tuning_counter = (hbs_image_span){0, 0};
  if (info->protected_size == 0) return;
  const uint64_t end = open_area(in, HBS_IMAGE_PROTECTED_MAGIC);
  require(in, end == info->signed_size, HBS_MALFORMED);
  for (entry tlv; next_entry(in, end, &tlv);) {
    if (tlv.type == HBS_TLV_SECURITY_COUNTER) {
      /* Two counters could mean one thing to the signer's reviewer and another to us. */
      require(in, tlv.size == 4 && !info->has_security_counter, HBS_MALFORMED);
      info->has_security_counter = take(in, counter, 4);
      continue;
    }
    if (tlv.type == HBS_TLV_TUNING_COUNTER) {
      info->tuning_counter = (hbs_image_span){in->offset, tlv.size};
    }
    pass(in, tlv.size);
  }
  /* A glitch can send another read into `counter`, after which its own entry goes unseen. */
  require(in, info->has_security_counter || load_le32(counter) == 0, HBS_MALFORMED);
  info->security_counter = load_le32(counter);
}

/* The type of entry that holds such a signature; 0 if the format has none for that scheme. */
static uint32_t signature_type(hbs_image_format format, hbs_scheme scheme) {
  if (format == HBS_FORMAT_MCUBOOT_LMS && scheme == HBS_LMS) return HBS_TLV_MCUBOOT_LMS;
  if (format == HBS_FORMAT_INFINEON && scheme == HBS_LMS) return HBS_TLV_INFINEON_LMS;
  if (HBS_WITH_XMSS && format == HBS_FORMAT_INFINEON && scheme == HBS_XMSS)
    return HBS_TLV_INFINEON_XMSS;
  const bool is_ours = format == HBS_FORMAT_IMAGE && scheme >= HBS_LMS && scheme <= HBS_XMSSMT;
  return is_ours ? HBS_TLV_SIGNATURE((uint32_t)scheme) : 0;
}

/* The inverse, for all but Infineon's types: false, with `out` untouched, if the entry is no
 * signature. */
static bool notice_signature(uint16_t type, hbs_image_trailer* out) {
  if (type >= HBS_TLV_SIGNATURE(HBS_LMS) && type <= HBS_TLV_SIGNATURE(HBS_XMSSMT)) {
    out->format = HBS_FORMAT_IMAGE;
    out->scheme = (hbs_scheme)(type - HBS_TLV_SIGNATURE(0));
  } else if (type == HBS_TLV_MCUBOOT_LMS) {
    out->format = HBS_FORMAT_MCUBOOT_LMS;
    out->scheme = HBS_LMS;
  }
  return out->format != 0;
}

static void read_trailer(reader* in, hbs_image_trailer* out) {
  memset(out, 0, sizeof *out);
  out->end = open_area(in, HBS_IMAGE_UNPROTECTED_MAGIC);
  hbs_image_span key_hash_before = {0, 0};
  for (entry tlv; next_entry(in, out->end, &tlv); pass(in, tlv.size)) {
    const hbs_image_span value = {in->offset, tlv.size};
    if (tlv.type == HBS_TLV_KEY_HASH && out->key_hash.offset == 0) out->key_hash = value;
    if (tlv.type == HBS_TLV_SHA256 && out->image_hash.offset == 0) out->image_hash = value;
    if (out->format == 0 && notice_signature(tlv.type, out)) {
      out->signature = value;
      if (key_hash_before.offset != 0) out->key_hash = key_hash_before;
    }
    key_hash_before = tlv.type == HBS_TLV_KEY_HASH ? value : (hbs_image_span){0, 0};
  }
}

hbs_status hbs_image_parse(const hbs_image_source* source, hbs_image_info* info,
                           hbs_image_trailer* trailer) {
  reader in = {source, NULL, NULL, HBS_READY, 0};
  uint8_t header[HBS_IMAGE_HEADER_SIZE];
  uint8_t counter[4];
  memset(info, 0, sizeof *info);
  read_header(&in, header, info);
  in.offset = (uint64_t)info->header_size + info->body_size;
  read_protected_area(&in, info, counter);
  read_trailer(&in, trailer);
  return in.status;
}

void hbs_hash_key(const uint8_t* key, size_t size, uint8_t hash[HBS_KEY_HASH_SIZE]) {
  hbs_hash_state state;
  hbs_sha256.init(&state);
  hbs_sha256.update(&state, key, size);
  hbs_sha256.finish(&state, hash, HBS_KEY_HASH_SIZE);
}

hbs_status hbs_find_key_entry(const hbs_image_source* source, const uint8_t* hash,
                              uint8_t key[HBS_MAX_CARRIED_KEY], size_t* size) {
  reader in = {source, NULL, NULL, HBS_READY, 0};
  uint8_t bytes[HBS_IMAGE_HEADER_SIZE];
  hbs_image_info info;
  info.signed_size = 0;
  read_header(&in, bytes, &info);
  in.offset = info.signed_size;
  const uint64_t end = open_area(&in, HBS_IMAGE_UNPROTECTED_MAGIC);
  *size = 0;
  for (entry tlv; next_entry(&in, end, &tlv);) {
    const bool is_key = tlv.type == HBS_TLV_PUBLIC_KEY && tlv.size <= HBS_MAX_CARRIED_KEY;
    const bool is_hash = tlv.type == HBS_TLV_KEY_HASH && tlv.size == HBS_KEY_HASH_SIZE;
    if (*size > HBS_KEY_HASH_SIZE || !(is_key || is_hash)) {
      pass(&in, tlv.size);
    } else if (take(&in, is_key ? key : bytes, tlv.size)) {
      if (is_key) hbs_hash_key(key, tlv.size, bytes);
      if (memcmp(bytes, hash, HBS_KEY_HASH_SIZE) == 0) *size = tlv.size;
    }
  }
  return in.status;
}

/* One call of hbs_image_verify(), with the bytes that are hashed and on which its checks rest. */
typedef struct verification {
  reader in;
  hbs_verifier* verifier;
  const hbs_image_request* request;
  hbs_image_info* info;
  uint8_t header[HBS_IMAGE_HEADER_SIZE];
  uint8_t counter[4];
  uint8_t image_hash[IMAGE_HASH_SIZE]; /* The message, in every format but HBS_FORMAT_IMAGE. */
} verification;

/* Feeds the signed part to the engine's open stream. The header is the copy that was parsed. */
static void hash_signed_part(verification* image) {
  reader* in = &image->in;
  hbs_engine* engine = &image->verifier->engine;
  if (!require(in, engine->status == HBS_READY, engine->status)) return;
  hbs_stream_absorb(engine, &engine->stream, image->header, HBS_IMAGE_HEADER_SIZE);
  in->engine = engine;
  in->offset = HBS_IMAGE_HEADER_SIZE;
  pass(in, image->info->header_size - (uint32_t)HBS_IMAGE_HEADER_SIZE);
  if (image->request->body.data != NULL) {
    view(in, &image->request->body, image->info->body_size);
  } else {
    pass(in, image->info->body_size);
  }
  read_protected_area(in, image->info, image->counter);
  in->engine = NULL;
}

/* Plain SHA-256, outside any tree, but through the engine so that a back end can do it. */
static void compute_image_hash(verification* image) {
  hbs_engine* engine = &image->verifier->engine;
  const hbs_options* options = image->request->options;
  if (image->in.status != HBS_READY) return;
  hbs_engine_init(engine, options == NULL ? NULL : options->backend);
  engine->tree.params.hash = &hbs_sha256;
  engine->tree.params.n = IMAGE_HASH_SIZE;
  hbs_stream_begin(engine, &engine->stream, HBS_STREAM_MESSAGE);
  hash_signed_part(image);
  hbs_stream_finish(engine, &engine->stream, image->image_hash);
  require(&image->in, engine->status == HBS_READY, engine->status);
  hbs_engine_fail(engine, HBS_MALFORMED); /* It has no signature yet. */
}

/* Verifies the signature in the next `size` bytes. HBS_READY means valid: no variable here ever
 * holds HBS_VALID, which a glitch could otherwise pass off as the verdict. */
static hbs_status try_signature(verification* image, uint32_t size) {
  hbs_engine* engine = &image->verifier->engine;
  take_signature(&image->in, image->verifier, image->request, size);
  if (engine->status != HBS_READY) return engine->status;
  if (image->request->format == HBS_FORMAT_IMAGE) {
    hash_signed_part(image);
  } else {
    absorb_message(engine, image->image_hash, IMAGE_HASH_SIZE);
  }
  hbs_engine_fail(engine, image->in.status);
  return hbs_verify_check(image->verifier).status == HBS_VALID ? HBS_READY : engine->status;
}

/* Goes through the unprotected entries up to `end`, once, and fails unless one of `type` is valid.
 */
static void try_entries(verification* image, uint32_t type, uint64_t end) {
  reader* in = &image->in;
  hbs_status best = HBS_MALFORMED;
  in->offset = image->info->signed_size + PAIR_SIZE;
  for (entry tlv; next_entry(in, end, &tlv);) {
    const uint64_t next = in->offset + tlv.size;
    if (tlv.type == type && best != HBS_READY) {
      const hbs_status status = fits(in, &image->request->signature, tlv.size)
                                    ? try_signature(image, tlv.size)
                                    : HBS_TOO_LARGE;
      if (status == HBS_READY || status == HBS_INVALID) {
        best = status;
      } else if (status == HBS_TOO_LARGE) {
        if (best == HBS_MALFORMED) best = status;
      } else {
        require(in, status == HBS_MALFORMED, status); /* No other entry would fare better. */
      }
    }
    in->offset = next;
  }
  require(in, best == HBS_READY, best);
}

/* Decodes a field afresh, so that two calls share no instruction's result. */
HBS_INLINE uint32_t reload_le32(const volatile uint8_t* field) {
  const uint8_t bytes[4] = {field[0], field[1], field[2], field[3]};
  return load_le32(bytes);
}

static HBS_NOINLINE void check_counter(hbs_engine* engine, const volatile uint8_t* counter,
                                       const volatile uint32_t* minimum) {
  if (reload_le32(counter) < *minimum) hbs_engine_fail(engine, HBS_ROLLED_BACK);
}

/* A loader may test these fields twice, but that is no use if one glitch can change them. */
static HBS_NOINLINE void check_placement(hbs_engine* engine, const volatile uint8_t* header,
                                         const volatile hbs_image_info* info) {
  if (reload_le32(header + LOAD_ADDRESS_AT) != info->load_address ||
      reload_le32(header + FLAGS_AT) != info->flags) {
    hbs_engine_fail(engine, HBS_MALFORMED);
  }
}

hbs_verdict hbs_image_verify(hbs_verifier* verifier, const hbs_image_request* request,
                             hbs_image_info* info) {
  verification image;
  memset(&image, 0,
         sizeof image); /* For an initialiser, GCC would keep all these zeros in flash. */
  image.in = (reader){&request->source, &request->chunk, NULL, HBS_READY, 0};
  image.verifier = verifier;
  image.request = request;
  image.info = info;
  reader* in = &image.in;
  hbs_engine* engine = &verifier->engine;
  memset(verifier, 0, sizeof *verifier);
  memset(info, 0, sizeof *info);

  const uint32_t type = signature_type(request->format, request->key.scheme);
  require(in, type != 0, HBS_UNSUPPORTED);
  require(in, fits(in, &request->chunk, 1), HBS_TOO_LARGE);
  read_header(in, image.header, info);
  in->offset = info->signed_size;
  const uint64_t end = open_area(in, HBS_IMAGE_UNPROTECTED_MAGIC);
  require(in, request->body.data == NULL || info->body_size <= request->body.size, HBS_TOO_LARGE);
  if (request->format != HBS_FORMAT_IMAGE) compute_image_hash(&image);
  try_entries(&image, type, end);
  if (in->status != HBS_READY) engine->status = in->status;

  if (hbs_verify_check(verifier).status != HBS_VALID) memset(info, 0, sizeof *info);
  check_placement(engine, image.header, info);
  check_counter(engine, image.counter, &request->min_security_counter);
  check_counter(engine, image.counter, &request->min_security_counter);
  return hbs_verify_check(verifier);
}

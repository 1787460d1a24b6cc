/* The one parser of images. Whatever it learns of the signed part, it learns while hashing it. */
#include "hbs/image.h"

#include "bytes.h"

/* An area starts with a magic and a total, an entry with a type and a size. */
#define PAIR_SIZE 4
#define ANY_SIGNATURE 0

/* Failure is sticky. Offsets stay below 2^33, so no sum of them overflows. */
typedef struct reader {
  const hbs_image_source* source;
  uint64_t offset;
  hbs_status status;
  hbs_engine* engine; /* If set, all that is read or passed goes to its stream. */
  hbs_buffer chunk;
} reader;

typedef struct entry {
  uint16_t type;
  uint16_t size;
} entry;

static bool require(reader* in, bool condition, hbs_status failure) {
  if (!condition && in->status == HBS_READY) in->status = failure;
  return in->status == HBS_READY;
}

static bool take(reader* in, uint8_t* out, size_t size) {
  const hbs_image_source* source = in->source;
  if (!require(in, in->offset + size <= source->size, HBS_MALFORMED)) return false;
  if (size == 0) return true;
  if (!require(in, source->read(source->context, in->offset, out, size), HBS_READ_FAILED)) {
    return false;
  }
  in->offset += size;
  if (in->engine == NULL) return true;
  hbs_stream_absorb(in->engine, &in->engine->stream, out, size);
  return require(in, in->engine->status == HBS_READY, in->engine->status);
}

/* Goes past bytes that mean nothing to the parser, reading them only if they are to be hashed. */
static void pass(reader* in, uint32_t size) {
  if (in->engine == NULL) {
    in->offset += size;
    return;
  }
  while (size != 0) {
    const uint32_t part = size < in->chunk.size ? size : (uint32_t)in->chunk.size;
    if (!take(in, in->chunk.data, part)) return;
    size -= part;
  }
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
  info->load_address = load_le32(header + 4);
  info->header_size = load_le16(header + 8);
  info->protected_size = load_le16(header + 10);
  info->body_size = load_le32(header + 12);
  info->flags = load_le32(header + 16);
  info->version =
      (hbs_image_version){header[20], header[21], load_le16(header + 22), load_le32(header + 24)};
  info->signed_size = (uint64_t)info->header_size + info->body_size + info->protected_size;
  require(in, load_le32(header) == HBS_IMAGE_MAGIC && info->header_size >= HBS_IMAGE_HEADER_SIZE,
          HBS_MALFORMED);
}

/* Leaves the security counter's own bytes in `counter`, if there is one. */
static void read_protected_area(reader* in, hbs_image_info* info, uint8_t counter[4]) {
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
  if (!info->has_security_counter) memset(counter, 0, 4);
  info->security_counter = load_le32(counter);
}

static bool is_signature(uint16_t type) {
  return type == HBS_TLV_MCUBOOT_LMS ||
         (type >= HBS_TLV_SIGNATURE(HBS_LMS) && type <= HBS_TLV_SIGNATURE(HBS_XMSSMT));
}

/* Of the signatures, only one of type `wanted` is noticed, unless that is ANY_SIGNATURE. */
static void read_trailer(reader* in, uint32_t wanted, hbs_image_trailer* out) {
  memset(out, 0, sizeof *out);
  out->end = open_area(in, HBS_IMAGE_UNPROTECTED_MAGIC);
  for (entry tlv; next_entry(in, out->end, &tlv); pass(in, tlv.size)) {
    const hbs_image_span value = {in->offset, tlv.size};
    if (tlv.type == HBS_TLV_KEY_HASH && out->key_hash.offset == 0) out->key_hash = value;
    if (tlv.type == HBS_TLV_SHA256 && out->image_hash.offset == 0) out->image_hash = value;
    if (is_signature(tlv.type) && out->format == 0 &&
        (wanted == ANY_SIGNATURE || wanted == tlv.type)) {
      const bool on_hash = tlv.type == HBS_TLV_MCUBOOT_LMS;
      out->format = on_hash ? HBS_FORMAT_MCUBOOT_LMS : HBS_FORMAT_IMAGE;
      out->scheme = on_hash ? HBS_LMS : (hbs_scheme)(tlv.type - HBS_TLV_SIGNATURE(0));
      out->signature = value;
    }
  }
}

hbs_status hbs_image_parse_for(const hbs_image_source* source, uint16_t type, hbs_image_info* info,
                               hbs_image_trailer* trailer) {
  reader in = {source, 0, HBS_READY, NULL, {NULL, 0}};
  uint8_t header[HBS_IMAGE_HEADER_SIZE];
  uint8_t counter[4] = {0};
  memset(info, 0, sizeof *info);
  read_header(&in, header, info);
  in.offset = info->signed_size - info->protected_size;
  read_protected_area(&in, info, counter);
  read_trailer(&in, type, trailer);
  return in.status;
}

hbs_status hbs_image_parse(const hbs_image_source* source, hbs_image_info* info,
                           hbs_image_trailer* trailer) {
  return hbs_image_parse_for(source, ANY_SIGNATURE, info, trailer);
}

/* Copies the signature that the request asks for into its buffer, and returns its size. */
static HBS_NOINLINE size_t read_signature(reader* in, const hbs_image_request* request) {
  const hbs_scheme scheme = request->key.scheme;
  const bool on_hash = request->format == HBS_FORMAT_MCUBOOT_LMS;
  hbs_image_trailer trailer;
  read_trailer(in, on_hash ? HBS_TLV_MCUBOOT_LMS : HBS_TLV_SIGNATURE((uint32_t)scheme), &trailer);
  require(in, trailer.format != 0, HBS_MALFORMED);
  require(in, trailer.signature.size <= request->signature.size, HBS_TOO_LARGE);
  in->offset = trailer.signature.offset;
  return take(in, request->signature.data, trailer.signature.size) ? trailer.signature.size : 0;
}

static void check_request(reader* in, const hbs_image_request* request) {
  const hbs_scheme scheme = request->key.scheme;
  require(in,
          request->format == HBS_FORMAT_MCUBOOT_LMS
              ? scheme == HBS_LMS
              : request->format == HBS_FORMAT_IMAGE && scheme >= HBS_LMS && scheme <= HBS_XMSSMT,
          HBS_UNSUPPORTED);
  require(in, request->chunk.size != 0, HBS_TOO_LARGE);
}

/* Feeds the signed part to the engine's open stream. The header is the copy that was parsed. */
static void hash_signed_part(reader* in, hbs_engine* engine, const uint8_t* header,
                             const hbs_buffer* body, hbs_image_info* info, uint8_t counter[4]) {
  if (!require(in, engine->status == HBS_READY, engine->status)) return;
  hbs_stream_absorb(engine, &engine->stream, header, HBS_IMAGE_HEADER_SIZE);
  in->engine = engine;
  in->offset = HBS_IMAGE_HEADER_SIZE;
  pass(in, info->header_size - (uint32_t)HBS_IMAGE_HEADER_SIZE);
  if (body->data != NULL) {
    take(in, body->data, info->body_size);
  } else {
    pass(in, info->body_size);
  }
  read_protected_area(in, info, counter);
}

/* Opens a plain SHA-256 stream, outside any tree, so that a back end can hash the image too. */
static void begin_image_hash(hbs_engine* engine, const hbs_options* options) {
  hbs_engine_init(engine, options == NULL ? NULL : options->backend);
  engine->tree.params.hash = &hbs_sha256;
  engine->tree.params.n = 32;
  hbs_stream_begin(engine, &engine->stream, HBS_STREAM_MESSAGE);
}

/* Decodes the counter afresh, so that two calls share no instruction's result. */
static HBS_NOINLINE void check_counter(hbs_engine* engine, const volatile uint8_t* counter,
                                       const volatile uint32_t* minimum) {
  const uint8_t bytes[4] = {counter[0], counter[1], counter[2], counter[3]};
  if (load_le32(bytes) < *minimum) hbs_engine_fail(engine, HBS_ROLLED_BACK);
}

hbs_verdict hbs_image_verify(hbs_verifier* verifier, const hbs_image_request* request,
                             hbs_image_info* info) {
  hbs_engine* engine = &verifier->engine;
  reader in = {&request->source, 0, HBS_READY, NULL, request->chunk};
  uint8_t header[HBS_IMAGE_HEADER_SIZE];
  uint8_t counter[4] = {0};
  memset(info, 0, sizeof *info);

  check_request(&in, request);
  read_header(&in, header, info);
  in.offset = info->signed_size;
  const size_t signature_size = read_signature(&in, request);
  require(&in, request->body.data == NULL || info->body_size <= request->body.size, HBS_TOO_LARGE);
  hbs_verify_init(verifier, &request->key, request->signature.data, signature_size,
                  request->options);

  if (request->format == HBS_FORMAT_IMAGE) {
    hash_signed_part(&in, engine, header, &request->body, info, counter);
  } else if (require(&in, engine->status == HBS_READY, engine->status)) {
    /* The engine has one stream, so having checked the signature's form we start over. */
    uint8_t image_hash[32] = {0};
    begin_image_hash(engine, request->options);
    hash_signed_part(&in, engine, header, &request->body, info, counter);
    hbs_stream_finish(engine, &engine->stream, image_hash);
    if (require(&in, engine->status == HBS_READY, engine->status)) {
      hbs_verify_init(verifier, &request->key, request->signature.data, signature_size,
                      request->options);
      hbs_verify_update(verifier, image_hash, sizeof image_hash);
    }
  }
  if (in.status != HBS_READY) engine->status = in.status;

  if (hbs_verify_check(verifier).status != HBS_VALID) memset(info, 0, sizeof *info);
  check_counter(engine, counter, &request->min_security_counter);
  check_counter(engine, counter, &request->min_security_counter);
  return hbs_verify_check(verifier);
}

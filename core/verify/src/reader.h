/* Goes through an image's bytes. No other code touches its source or its caller's buffers. */
#ifndef HBS_READER_H
#define HBS_READER_H

#include "hbs/image.h"
#include "watchdog.h"

/* Failure is sticky. Offsets stay below 2^34, so no sum of them overflows. */
typedef struct reader {
  const hbs_image_source* source;
  const hbs_buffer* chunk;
  hbs_engine* engine; /* If set, all that is read or passed goes to its stream. */
  hbs_status status;
  uint64_t offset;
} reader;

static bool require(reader* in, bool condition, hbs_status failure) {
  if (!condition && in->status == HBS_READY) in->status = failure;
  return in->status == HBS_READY;
}

HBS_INLINE bool has_bytes(reader* in, uint32_t size) {
  return require(in, in->offset + size <= in->source->size, HBS_MALFORMED);
}

/* Moves past `size` bytes that have been fetched. */
HBS_INLINE bool consume(reader* in, const uint8_t* bytes, uint32_t size) {
  in->offset += size;
  if (in->engine == NULL) return true;
  absorb_message(in->engine, bytes, size);
  return require(in, in->engine->status == HBS_READY, in->engine->status);
}

static bool take(reader* in, uint8_t* out, uint32_t size) {
  const hbs_image_source* source = in->source;
  if (!has_bytes(in, size)) return false;
  if (size == 0) return true;
  const bool fetched = source->read(source->context, in->offset, out, size);
  return require(in, fetched, HBS_READ_FAILED) && consume(in, out, size);
}

/* Whether bytes that were meant for `room` can be used where they lie. */
HBS_INLINE bool stays_in_place(const reader* in, const hbs_buffer* room) {
  return room->size == 0 && in->source->read == hbs_read_mapped;
}

HBS_INLINE bool fits(const reader* in, const hbs_buffer* room, uint32_t size) {
  return size <= room->size || stays_in_place(in, room);
}

/* The next `size` bytes, in `room` or in place. The result means nothing after a failure. */
static const uint8_t* view(reader* in, const hbs_buffer* room, uint32_t size) {
  if (!stays_in_place(in, room)) {
    if (require(in, size <= room->size, HBS_TOO_LARGE)) take(in, room->data, size);
    return room->data;
  }
  if (!has_bytes(in, size)) return NULL;
  const uint8_t* bytes = (const uint8_t*)in->source->context + (size_t)in->offset;
  consume(in, bytes, size);
  return bytes;
}

/* Goes past bytes that mean nothing to the parser, reading them only if they are to be hashed. */
static void pass(reader* in, uint32_t size) {
  if (in->engine == NULL) {
    in->offset += size;
    return;
  }
  while (size != 0 && in->status == HBS_READY) {
    const uint32_t part = fits(in, in->chunk, size) ? size : (uint32_t)in->chunk->size;
    view(in, in->chunk, part);
    size -= part;
  }
}

/* Starts `verifier` on the signature in the next `size` bytes. */
static void take_signature(reader* in, hbs_verifier* verifier, const hbs_image_request* request,
                           uint32_t size) {
  const uint8_t* signature = view(in, &request->signature, size);
  hbs_verify_init(verifier, &request->key, signature, in->status == HBS_READY ? size : 0,
                  request->options);
}

#endif

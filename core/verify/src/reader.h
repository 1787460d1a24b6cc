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

#ifdef __FRAMAC__
/* What hbs_image_source promises to its caller's function, and asks of it. */
/*@ axiomatic Slot { logic integer slot_size(void* context); } */
/*@ requires size != 0 && offset + size <= slot_size(context) && writable(out, size);
    assigns out[0 .. size - 1];
    ensures \result ==> written(out, size); */
bool callers_read(void* context, uint64_t offset, uint8_t* out, size_t size);
#endif

/*@ logic uint8_t* slot(reader* in) = (uint8_t*)in->source->context;

    predicate is_apart(uint8_t* bytes, integer size, reader* in) =
      \separated(bytes + (0 .. size - 1), in) && \separated(bytes + (0 .. size - 1), in->engine);

    predicate can_read(reader* in, integer size) =
      \valid(in) && \valid_read(in->source) && (in->engine == \null || \valid(in->engine)) &&
      \separated(in, in->source, in->engine) && in->offset + size <= UINT64_MAX &&
      (in->source->read == hbs_read_mapped
         ? in->source->size <= SIZE_MAX && \object_pointer(slot(in)) &&
           readable(slot(in), in->source->size) && is_apart(slot(in), in->source->size, in)
         : in->source->read == callers_read && in->source->size == slot_size(in->source->context));

    predicate is_room(reader* in, uint8_t* bytes, integer size) =
      writable(bytes, size) && is_apart(bytes, size, in) &&
      (in->source->read == hbs_read_mapped ==> \base_addr(bytes) != \base_addr(slot(in)));

    predicate is_buffer(reader* in, hbs_buffer* room) =
      \valid_read(room) && \separated(room, in, in->engine) && is_room(in, room->data, room->size);

    predicate has_moved{Before, After}(reader* in, integer size) =
      \at(in->offset, Before) <= \at(in->offset, After) <= \at(in->offset, Before) + size &&
      (\at(in->status, Before) != HBS_READY ==>
         \at(in->status, After) == \at(in->status, Before)); */

/*@ requires \valid(in);
    assigns in->status;
    ensures in->status ==
      (\old(in->status) == HBS_READY && !condition ? failure : \old(in->status));
    ensures \result <==> in->status == HBS_READY; */
static bool require(reader* in, bool condition, hbs_status failure) {
  if (!condition && in->status == HBS_READY) in->status = failure;
  return in->status == HBS_READY;
}

HBS_INLINE bool has_bytes(reader* in, uint32_t size) {
  return require(in, in->offset + size <= in->source->size, HBS_MALFORMED);
}

/* Moves past `size` bytes that have been fetched. */
/*@ requires can_read(in, size) && in->status == HBS_READY;
    requires readable(bytes, size) && is_apart(bytes, size, in);
    assigns in->offset, in->status, in->engine->status;
    ensures has_moved{Pre, Post}(in, size) && (\result <==> in->status == HBS_READY); */
HBS_INLINE bool consume(reader* in, const uint8_t* bytes, uint32_t size) {
  in->offset += size;
  if (in->engine == NULL) return true;
  absorb_message(in->engine, bytes, size);
  return require(in, in->engine->status == HBS_READY, in->engine->status);
}

/*@ requires can_read(in, size) && is_room(in, out, size);
    assigns in->offset, in->status, in->engine->status, out[0 .. size - 1];
    ensures has_moved{Pre, Post}(in, size) && (\result <==> in->status == HBS_READY);
    ensures \result ==> written(out, size); */
static bool take(reader* in, uint8_t* out, uint32_t size) {
  const hbs_image_source* source = in->source;
  if (!has_bytes(in, size)) return false;
  if (size == 0) return true;
  bool fetched;
  /*@ calls hbs_read_mapped, callers_read; */
  fetched = source->read(source->context, in->offset, out, size);
  feed_watchdog(); /* Also for what is not hashed: anyone can add 16,000 empty entries. */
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
/*@ requires can_read(in, size) && is_buffer(in, room);
    assigns in->offset, in->status, in->engine->status, room->data[0 .. room->size - 1];
    ensures has_moved{Pre, Post}(in, size);
    ensures in->status == HBS_READY ==> readable(\result, size); */
static const uint8_t* view(reader* in, const hbs_buffer* room, uint32_t size) {
  if (!stays_in_place(in, room)) {
    if (require(in, size <= room->size, HBS_TOO_LARGE)) take(in, room->data, size);
    return room->data;
  }
  if (!has_bytes(in, size)) return NULL;
  const uint8_t* bytes = (const uint8_t*)in->source->context + (size_t)in->offset;
  /*@ assert \object_pointer(bytes) && readable(bytes, size); */
  consume(in, bytes, size);
  return bytes;
}

/* Goes past bytes that mean nothing to the parser, reading them only if they are to be hashed. */
/*@ requires can_read(in, size);
    requires in->engine != \null ==> is_buffer(in, in->chunk);
    assigns in->offset, in->status, in->engine->status, in->chunk->data[0 .. in->chunk->size - 1];
    ensures has_moved{Pre, Post}(in, size); */
static void pass(reader* in, uint32_t size) {
  if (in->engine == NULL) {
    in->offset += size;
    return;
  }
  /*@ loop invariant size <= \at(size, Pre) && has_moved{Pre, Here}(in, \at(size, Pre) - size);
      loop assigns size, in->offset, in->status, in->engine->status,
                   in->chunk->data[0 .. in->chunk->size - 1]; */
  while (size != 0 && in->status == HBS_READY) {
    const uint32_t part = fits(in, in->chunk, size) ? size : (uint32_t)in->chunk->size;
    view(in, in->chunk, part);
    size -= part;
  }
}

/* Starts `verifier` on the signature in the next `size` bytes. */
/*@ requires can_read(in, size) && \valid_read(request) && is_buffer(in, &request->signature);
    requires \valid(verifier) && \separated(in, verifier);
    requires in_bounds(request->key.data, request->key.size);
    requires request->options == \null || \valid_read(request->options);
    requires \separated(request, in, in->engine);
    requires \separated(request, request->signature.data + (0 .. request->signature.size - 1));
    ensures has_moved{Pre, Post}(in, size); */
static void take_signature(reader* in, hbs_verifier* verifier, const hbs_image_request* request,
                           uint32_t size) {
  const uint8_t* signature = view(in, &request->signature, size);
  hbs_verify_init(verifier, &request->key, signature, in->status == HBS_READY ? size : 0,
                  request->options);
}

#endif

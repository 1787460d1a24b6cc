/* Sends each hash either to the back end or to the portable table. */
#include "offer.h"

/* A back end that took a stream may not decline its later calls. */
static void require_done(hbs_engine* engine, bool done) {
  if (!done) hbs_engine_fail(engine, HBS_HASH_FAILED);
}

#if HBS_WITH_BACKEND
#define IN_BACKEND(stream) ((stream)->in_backend)
#else
#define IN_BACKEND(stream) false
#endif

void hbs_stream_begin(hbs_engine* engine, hbs_stream* stream, hbs_stream_kind kind) {
#if HBS_WITH_BACKEND
  stream->kind = kind;
  stream->in_backend = HBS_OFFER(engine, begin, engine, stream);
#else
  (void)kind;
#endif
  if (!IN_BACKEND(stream)) engine->tree.params.hash->init(&stream->state);
}

void hbs_stream_absorb(hbs_engine* engine, hbs_stream* stream, const uint8_t* data, size_t size) {
  if (!IN_BACKEND(stream)) {
    engine->tree.params.hash->update(&stream->state, data, size);
  } else if (size != 0) {
    require_done(engine, HBS_OFFER(engine, absorb, engine, stream, data, size));
  }
}

void hbs_stream_finish(hbs_engine* engine, hbs_stream* stream, uint8_t* digest) {
  if (!IN_BACKEND(stream)) {
    engine->tree.params.hash->finish(&stream->state, digest, engine->tree.params.n);
  } else {
    require_done(engine, HBS_OFFER(engine, finish, engine, stream, digest));
  }
}

#if HBS_WITH_XMSS

bool hbs_stream_resume(hbs_engine* engine, hbs_stream* stream) {
  hbs_stream_begin(engine, stream, HBS_STREAM_SHORT);
  if (IN_BACKEND(stream) || !engine->has_prefix) return false;
  stream->state = engine->prefix;
  return true;
}

void hbs_stream_remember(hbs_engine* engine, const hbs_stream* stream) {
  if (IN_BACKEND(stream)) return; /* Its state is not ours to copy. */
  engine->prefix = stream->state;
  engine->has_prefix = true;
}

#endif

#include "models/streams.h"

#define OPEN_FOR(stream) (*(const hbs_hash**)&(stream)->state)

void expect_usable(const hbs_engine* engine) {
  /*@ assert usable: \valid_read(engine) && \initialized(&engine->status) &&
                     \initialized(&engine->backend); */
  /*@ assert usable: engine->backend == \null || \valid_read(engine->backend); */
}

void expect_open(const hbs_engine* engine, const hbs_stream* stream) {
  expect_usable(engine);
  const hbs_hash* hash = OPEN_FOR(stream);
  /*@ assert open: hash != \null && hash == engine->tree.params.hash; */
}

void may_fail(hbs_engine* engine) {
  if (HBS_WITH_BACKEND && engine->status == HBS_READY && Frama_C_interval(0, 1)) {
    engine->status = HBS_HASH_FAILED;
  }
  /*@ slevel merge; */
}

void hbs_stream_begin(hbs_engine* engine, hbs_stream* stream, hbs_stream_kind kind) {
  expect_usable(engine);
  /*@ assert \valid(stream) && \valid_read(engine->tree.params.hash); */
  expect(kind >= HBS_STREAM_MESSAGE && kind <= HBS_STREAM_SHORT);
  OPEN_FOR(stream) = engine->tree.params.hash;
  may_fail(engine);
}

void hbs_stream_absorb(hbs_engine* engine, hbs_stream* stream, const uint8_t* data, size_t size) {
  expect_open(engine, stream);
  expect_readable(data, size);
  /*@ assert \base_addr(data) != \base_addr(stream) ||
             \separated(data + (0 .. size - 1), stream); */
  may_fail(engine);
}

/* After a failure the digest is not written, so it must have been initialised before. */
void hbs_stream_finish(hbs_engine* engine, hbs_stream* stream, uint8_t* digest) {
  expect_open(engine, stream);
  const size_t n = engine->tree.params.n;
  expect(n == 24 || n == 32 || (n == 64 && engine->tree.params.hash != &hbs_sha256));
  expect_readable(digest, n);
  Frama_C_make_unknown((char*)digest, n);
  OPEN_FOR(stream) = NULL;
  may_fail(engine);
}

bool hbs_stream_resume(hbs_engine* engine, hbs_stream* stream) {
  hbs_stream_begin(engine, stream, HBS_STREAM_SHORT);
  return any(0, 1);
}

void hbs_stream_remember(hbs_engine* engine, const hbs_stream* stream) {
  expect_open(engine, stream);
}

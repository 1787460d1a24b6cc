#include "models/backend.h"

static hbs_backend table;

/* What every entry is promised: its own context, and an engine that has not failed. */
static void expect_call(const void* context, const hbs_engine* engine) {
  /*@ assert own_context: context == &table && \valid_read(engine); */
  expect(engine->status == HBS_READY);
}

static hbs_status any_answer(void) {
  return any_of(HBS_READY, any_of(HBS_DECLINED, HBS_HASH_FAILED));
}

/* Checks that `out` has room for a hash value, and leaves it as initialised as it was. */
static hbs_status may_write(const hbs_engine* engine, uint8_t* out) {
  if (any(0, 1)) Frama_C_make_unknown((char*)out, engine->tree.params.n);
  return any_answer();
}

static hbs_status select(void* context, hbs_engine* engine) {
  expect_call(context, engine);
  return any_answer();
}

#if HBS_WITH_BACKEND
static hbs_status begin(void* context, hbs_engine* engine, hbs_stream* stream) {
  expect_call(context, engine);
  expect(stream->kind >= HBS_STREAM_MESSAGE && stream->kind <= HBS_STREAM_SHORT);
  if (EITHER) return HBS_DECLINED;
  FILL(stream->state);
  return any_of(HBS_READY, HBS_HASH_FAILED);
}

static hbs_status absorb(void* context, hbs_engine* engine, hbs_stream* stream, const uint8_t* data,
                         size_t size) {
  expect_call(context, engine);
  expect(stream->in_backend && size != 0);
  expect_readable(data, size);
  return any_answer();
}

static hbs_status finish(void* context, hbs_engine* engine, hbs_stream* stream, uint8_t* digest) {
  expect_call(context, engine);
  expect(stream->in_backend);
  return may_write(engine, digest);
}
#endif

static hbs_status prf(void* context, hbs_engine* engine, const uint8_t* address, uint8_t* out) {
  expect_call(context, engine);
  expect_readable(address, 32);
  return may_write(engine, out);
}

static hbs_status rand_hash(void* context, hbs_engine* engine, const uint8_t* address,
                            const uint8_t* left, const uint8_t* right, uint8_t* out) {
  expect_readable(left, engine->tree.params.n);
  expect_readable(right, engine->tree.params.n);
  return prf(context, engine, address, out);
}

static hbs_status chain(void* context, hbs_engine* engine, uint32_t leaf, uint32_t number,
                        uint32_t from, uint32_t to, uint8_t* value) {
  expect_call(context, engine);
  expect(from < to && number < engine->tree.params.chains);
  expect_readable(value, engine->tree.params.n);
  return may_write(engine, value);
}

/* The signature's own values have the size of the chains' ends, and stand for them. */
static hbs_status chains(void* context, hbs_engine* engine, const hbs_ots* ots,
                         const uint8_t** ends) {
  const hbs_params* params = &engine->tree.params;
  expect_call(context, engine);
  expect_readable(ots->values, params->chains * params->n);
  expect_readable(ots->digits->bytes, params->n + 2U);
  if (EITHER) return any_of(HBS_DECLINED, HBS_HASH_FAILED);
  if (EITHER) *ends = ots->values;
  return HBS_READY;
}

#define OR_ABSENT(entry) table.entry = or_null(entry)

const hbs_backend* any_backend(void) {
  table.context = &table;
  OR_ABSENT(select);
#if HBS_WITH_BACKEND
  OR_ABSENT(begin);
  OR_ABSENT(absorb);
  OR_ABSENT(finish);
#endif
  OR_ABSENT(prf);
  OR_ABSENT(rand_hash);
  OR_ABSENT(chain);
  OR_ABSENT(chains);
  return or_null(&table);
}

/* src/reader.h, with the four functions that touch the caller's memory replaced by their contracts,
 * and the verifier by what harnesses/verify.c proves of it. */
#include "models/streams.h"

#define take proven_take
#define view proven_view
#define pass proven_pass
#define take_signature proven_take_signature
#include <src/reader.h>
#undef take
#undef view
#undef pass
#undef take_signature

/* The harness's own, which are constant. */
static const hbs_image_request* the_request;
static hbs_verifier* the_verifier;

/* Eva keeps these apart. */
static enum { NOT_STARTED, STARTED, CHECKED } phase;

/* Stands for the hash of whichever set the signature has. */
static const hbs_hash message_hash;

static bool move(reader* in, uint32_t size) {
  /*@ assert \initialized(&in->chunk) && in->offset + size <= UINT64_MAX; */
  expect(in->source == &the_request->source);
  if (in->engine != NULL) {
    expect(in->engine == &the_verifier->engine && in->chunk == &the_request->chunk);
    expect_open(in->engine, &in->engine->stream);
    may_fail(in->engine);
  }
  in->offset += any(0, size);
  if (in->status == HBS_READY && EITHER) in->status = any_failure();
  return in->status == HBS_READY;
}

/* After a failure `out` may hold anything, but is no better initialised than it was. */
static bool take(reader* in, uint8_t* out, uint32_t size) {
  /*@ assert writable(out, size) && is_apart(out, size, in); */
  const bool taken = move(in, size);
  if (taken || any(0, 1)) Frama_C_make_unknown((char*)out, size);
  return taken;
}

static void view(reader* in, const hbs_buffer* room, uint32_t size) {
  expect(room == &the_request->body);
  move(in, size);
}

static void pass(reader* in, uint32_t size) { move(in, size); }

static void take_signature(reader* in, hbs_verifier* verifier, const hbs_image_request* request,
                           uint32_t size) {
  expect(request == the_request && verifier == the_verifier && in->engine == NULL);
  move(in, size);
  phase = STARTED;
  memset(verifier, 0, sizeof *verifier);
  verifier->engine.tree.params.hash = &message_hash;
  verifier->engine.status = HBS_READY;
  hbs_stream_begin(&verifier->engine, &verifier->engine.stream, HBS_STREAM_MESSAGE);
  if (EITHER) verifier->engine.status = any_failure();
}

/* Its status is a failure, or else it is as hbs_verify_init() and the streaming calls left it. */
static bool is_ready(const hbs_verifier* verifier) {
  if (verifier->engine.status != HBS_READY) return false;
  expect(phase != NOT_STARTED && verifier->engine.tree.params.hash == &message_hash);
  if (!verifier->checked) expect_open(&verifier->engine, &verifier->engine.stream);
  return true;
}

hbs_verdict hbs_verify_check(hbs_verifier* verifier) {
  if (is_ready(verifier) && EITHER) verifier->engine.status = any_failure();
  if (phase == STARTED) phase = CHECKED;
  verifier->checked = true;
  FILL(verifier->engine.stream);
  return (hbs_verdict){verifier->engine.status == HBS_READY ? HBS_VALID : verifier->engine.status};
}

/* src/stream.c with each hash and any back end, in any order of calls that models/streams.c allows.
 */
#include "models/backend.h"

static void hash_something(hbs_engine* engine) {
  uint8_t data[1], digest[HBS_MAX_N];
  hbs_stream stream;
#if HBS_WITH_XMSS
  if (EITHER) {
    if (!hbs_stream_resume(engine, &stream)) {
      hbs_stream_absorb(engine, &stream, OPAQUE(data), OPAQUE_SIZE(data));
      hbs_stream_remember(engine, &stream);
    }
  } else
#endif
    hbs_stream_begin(engine, &stream, any(HBS_STREAM_MESSAGE, HBS_STREAM_SHORT));
  while (EITHER) {
    if (EITHER) hbs_engine_fail(engine, any_failure());
    hbs_stream_absorb(engine, &stream, OPAQUE(data), OPAQUE_SIZE(data));
  }
  hbs_stream_finish(engine, &stream, ANY_BYTES(digest, engine->tree.params.n));
}

/* Forgets all of a set but what streams use. */
static void each_hash(hbs_params* out) {
  hbs_params params;
  each_set(each_tree_scheme(), &params);
  out->hash = params.hash;
  out->n = params.n;
}

int main(void) {
  hbs_engine engine;
  hbs_engine_init(&engine, any_backend());
  each_hash(&engine.tree.params);
  hbs_engine_select(&engine);
  do hash_something(&engine);
  while (EITHER);
  if (engine.status == HBS_READY) REACHED(hashed);
  return 0;
}

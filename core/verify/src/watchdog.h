/* Where the watchdog is fed. Without HBS_WITH_WATCHDOG, nothing here leaves any code. */
#ifndef HBS_WATCHDOG_H
#define HBS_WATCHDOG_H

#include "bytes.h"
#include "hbs/engine.h"

HBS_INLINE void feed_watchdog(void) {
#if HBS_WITH_WATCHDOG
  hbs_feed_watchdog();
#endif
}

/* Hashes part of a message, which may be of any length. */
#if HBS_WITH_WATCHDOG
/*@ requires \valid(engine) && readable(data, size) && \separated(data + (0 .. size - 1), engine);
    assigns engine->status; */
HBS_INLINE void absorb_message(hbs_engine* engine, const uint8_t* data, size_t size) {
  /*@ loop invariant readable(data, size) && \separated(data + (0 .. size - 1), engine);
      loop assigns data, size, engine->status;
      loop variant size; */
  for (; size > HBS_WATCHDOG_BYTES; data += HBS_WATCHDOG_BYTES, size -= HBS_WATCHDOG_BYTES) {
    hbs_stream_absorb(engine, &engine->stream, data, HBS_WATCHDOG_BYTES);
    feed_watchdog();
  }
  hbs_stream_absorb(engine, &engine->stream, data, size);
  feed_watchdog();
}
#else
HBS_INLINE void absorb_message(hbs_engine* engine, const uint8_t* data, size_t size) {
  hbs_stream_absorb(engine, &engine->stream, data, size);
}
#endif

#endif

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

/* Hashes part of a message, of any length. */
#ifdef HBS_FOR_WP /* Eva follows the body itself, on a message whose bytes it cannot see. */
/*@ requires \valid(engine) && readable(data, size) && \separated(data + (0 .. size - 1), engine);
    assigns engine->status; */
#endif
HBS_INLINE void absorb_message(hbs_engine* engine, const uint8_t* data, size_t size) {
#if HBS_WITH_WATCHDOG
  /*@ loop invariant readable(data, size) && \separated(data + (0 .. size - 1), engine);
      loop assigns data, size, engine->status;
      loop variant size; */
  for (; size > HBS_WATCHDOG_BYTES; data += HBS_WATCHDOG_BYTES, size -= HBS_WATCHDOG_BYTES) {
    hbs_stream_absorb(engine, &engine->stream, data, HBS_WATCHDOG_BYTES);
    feed_watchdog();
  }
#endif
  hbs_stream_absorb(engine, &engine->stream, data, size);
  feed_watchdog();
}

/*@ requires size != 0 && writable(to, size) && readable(from, size);
    requires \base_addr(to) != \base_addr(from);
    assigns to[0 .. size - 1];
    ensures written(to, size); */
HBS_INLINE void copy_fed(uint8_t* to, const uint8_t* from, size_t size) {
  size_t done = 0;
#if HBS_WITH_WATCHDOG
  /*@ loop invariant 0 <= done < size && written(to, done);
      loop assigns done, to[0 .. size - 1];
      loop variant size - done; */
  for (; size - done > HBS_WATCHDOG_BYTES; done += HBS_WATCHDOG_BYTES) {
    memcpy(to + done, from + done, HBS_WATCHDOG_BYTES);
    feed_watchdog();
  }
#endif
  memcpy(to + done, from + done, size - done);
}

#endif

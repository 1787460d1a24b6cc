/* What the functions that WP proves call outside their own files. Its model of memory keeps types
 * apart, so memcpy is described for uint8_t. Of the verifier's state, those callers read only the
 * status, so the rest of what changes is left out. */
#include <src/bytes.h>

#include "hbs/verify.h"

/*@ requires to != \null && from != \null;
    requires writable((uint8_t*)to, size) && readable((uint8_t*)from, size);
    requires \separated((uint8_t*)to + (0 .. size - 1), (uint8_t*)from + (0 .. size - 1));
    assigns ((uint8_t*)to)[0 .. size - 1];
    ensures written((uint8_t*)to, size); */
void* memcpy(void* to, const void* from, size_t size);

/*@ assigns \nothing; */
void hbs_feed_watchdog(void);

/*@ requires \valid(engine) && stream == &engine->stream;
    requires readable(data, size) && \separated(data + (0 .. size - 1), engine);
    assigns engine->status; */
void hbs_stream_absorb(hbs_engine* engine, hbs_stream* stream, const uint8_t* data, size_t size);

/*@ requires \valid(verifier) && \valid_read(key) && in_bounds(key->data, key->size);
    requires readable(signature, signature_size);
    requires options == \null || \valid_read(options);
    assigns verifier->engine.status; */
hbs_status hbs_verify_init(hbs_verifier* verifier, const hbs_key* key, const uint8_t* signature,
                           size_t signature_size, const hbs_options* options);

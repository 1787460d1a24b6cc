/* src/stream.c, as far as harnesses/stream.c proves it: a stream is open from begin to finish, and
 * only for the hash that began it. */
#ifndef PROOFS_STREAMS_H
#define PROOFS_STREAMS_H

#include "any.h"

/* All that any call asks of an engine, whatever its tree. */
void expect_usable(const hbs_engine* engine);
void expect_open(const hbs_engine* engine, const hbs_stream* stream);

/* A back end's failure, which may come with any call. */
void may_fail(hbs_engine* engine);

#endif

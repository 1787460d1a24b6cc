/* Faster hashing below the verifier: a chip's engine, assembly, or a host's vector lanes. */
#ifndef HBS_BACKEND_H
#define HBS_BACKEND_H

#include "hbs/engine.h"

HBS_BEGIN_C

/* Any entry may be null. Each returns HBS_READY when it has done the work, or HBS_DECLINED, with
 * its outputs untouched, to leave it to the entries above it and then to portable code. Anything
 * else is a failure: the verdict is HBS_HASH_FAILED, and no further call is made.
 *
 * `engine->tree` says what is being hashed. Decline unless its `params.hash`, its `params.n` and,
 * from `prf` down, its `params.construction` are ones you know. Buffers have any alignment, and an
 * output may be the same buffer as an input. A back end is trusted as the verifier is. */
struct hbs_backend {
  void* context; /* Passed to every entry. */

  /* The engine has moved to another tree: the time to load a stored PRF prefix. */
  hbs_status (*select)(void* context, hbs_engine* engine);

  /* The hash itself. `begin` chooses by `stream->kind`; once it has taken a stream, the other two
   * must exist and cannot decline. A stream may be dropped unfinished. `size` is never 0, and
   * `finish` writes `params.n` bytes. For the plain hash of an image, `params.hash` and `params.n`
   * are all that the tree holds, and no `select` comes first. */
  hbs_status (*begin)(void* context, hbs_engine* engine, hbs_stream* stream);
  hbs_status (*absorb)(void* context, hbs_engine* engine, hbs_stream* stream, const uint8_t* data,
                       size_t size);
  hbs_status (*finish)(void* context, hbs_engine* engine, hbs_stream* stream, uint8_t* digest);

  /* XMSS: PRF(SEED, address), whose prefix is the same throughout a key. */
  hbs_status (*prf)(void* context, hbs_engine* engine, const uint8_t* address, uint8_t* out);

  /* XMSS: RAND_HASH of RFC 8391, Algorithm 7, with its three PRF calls. keyAndMask is 0. */
  hbs_status (*rand_hash)(void* context, hbs_engine* engine, const uint8_t* address,
                          const uint8_t* left, const uint8_t* right, uint8_t* out);

  /* One chain, as hbs_chain_walk(), with `from` < `to`. */
  hbs_status (*chain)(void* context, hbs_engine* engine, uint32_t leaf, uint32_t chain,
                      uint32_t from, uint32_t to, uint8_t* value);

  /* Every chain of a one-time signature, from hbs_digit() to its end. Points `*ends` at the
   * `params.chains` results, in memory of its own that lasts until its next `chains` call. */
  hbs_status (*chains)(void* context, hbs_engine* engine, const hbs_ots* ots, const uint8_t** ends);
};

/* A port may define this macro as the name of the back end to use when the caller names none. */
#ifdef HBS_DEFAULT_BACKEND
extern const hbs_backend HBS_DEFAULT_BACKEND;
#endif

HBS_END_C

#endif

/* XMSS with Construction 1 of Campos et al.: each chain step, leaf and parent is the one hash
 * H(key || tweak || input). The message hash and the addresses are those of RFC 8391.
 *
 *   XMSS_SIMPLE      key = SEED               tweak = ADRS
 *   XMSS_SIMPLE_PRE  key = SEED || n zeros    tweak = ADRS in 22 bytes
 *
 * The second key fills a block, so the engine absorbs it once a tree. The short tweak lets a chain
 * step fit the one SHA-256 block after it, without which the stored prefix would save nothing. */
#include <string.h>

#include "hbs/variants.h"

#if HBS_WITH_XMSS

#define N 32 /* Of every variant. */
#define SHORT_ADDRESS_SIZE 22

/* Begins a hash and absorbs its key and tweak. */
typedef void opener(hbs_engine* engine, hbs_stream* stream, hbs_stream_kind kind,
                    const uint8_t* address);

static void open_simple(hbs_engine* engine, hbs_stream* stream, hbs_stream_kind kind,
                        const uint8_t* address) {
  /* Copying a stored state pays only where SEED fills a block, as it does two of Gimli's. */
  if (kind != HBS_STREAM_SHORT || engine->tree.params.hash->block_size > N) {
    hbs_stream_begin(engine, stream, kind);
    hbs_stream_absorb(engine, stream, engine->tree.seed, N);
  } else if (!hbs_stream_resume(engine, stream)) {
    hbs_stream_absorb(engine, stream, engine->tree.seed, N);
    hbs_stream_remember(engine, stream);
  }
  hbs_stream_absorb(engine, stream, address, HBS_ADDRESS_SIZE);
}

static void absorb_padded_seed(hbs_engine* engine, hbs_stream* stream) {
  static const uint8_t zeros[N] = {0};
  hbs_stream_absorb(engine, stream, engine->tree.seed, N);
  hbs_stream_absorb(engine, stream, zeros, N);
}

static void open_pre(hbs_engine* engine, hbs_stream* stream, hbs_stream_kind kind,
                     const uint8_t* address) {
  uint8_t tweak[SHORT_ADDRESS_SIZE];
  if (kind != HBS_STREAM_SHORT) { /* Only a short stream can resume. */
    hbs_stream_begin(engine, stream, kind);
    absorb_padded_seed(engine, stream);
  } else if (!hbs_stream_resume(engine, stream)) {
    absorb_padded_seed(engine, stream);
    hbs_stream_remember(engine, stream);
  }
  /* All that this drops is zero: the high bytes of layer and type, and keyAndMask. */
  memcpy(tweak, address + 3, 9);
  memcpy(tweak + 9, address + 15, 13);
  hbs_stream_absorb(engine, stream, tweak, sizeof tweak);
}

static void hash_step(opener* open, hbs_engine* engine, uint32_t leaf, uint32_t chain,
                      uint32_t position, uint8_t* value) {
  uint8_t address[HBS_ADDRESS_SIZE];
  hbs_stream stream;
  hbs_xmss_address(&engine->tree, HBS_ADDRESS_OTS, leaf, chain, position, address);
  open(engine, &stream, HBS_STREAM_SHORT, address);
  hbs_stream_absorb(engine, &stream, value, N);
  hbs_stream_finish(engine, &stream, value);
}

static void hash_leaf(opener* open, hbs_engine* engine, const hbs_ots* ots, uint8_t* out) {
  uint8_t address[HBS_ADDRESS_SIZE];
  uint8_t end[N];
  hbs_xmss_address(&engine->tree, HBS_ADDRESS_LTREE, ots->leaf, 0, 0, address);
  open(engine, &engine->stream, HBS_STREAM_LEAF, address);
  for (uint32_t chain = 0; chain < engine->tree.params.chains; chain++) {
    hbs_chain_end(engine, ots, chain, end);
    hbs_stream_absorb(engine, &engine->stream, end, N);
  }
  hbs_stream_finish(engine, &engine->stream, out);
}

static void hash_parent(opener* open, hbs_engine* engine, uint32_t height, uint32_t index,
                        const uint8_t* left, const uint8_t* right, uint8_t* out) {
  uint8_t address[HBS_ADDRESS_SIZE];
  hbs_stream stream;
  hbs_xmss_address(&engine->tree, HBS_ADDRESS_TREE, 0, height - 1, index, address);
  open(engine, &stream, HBS_STREAM_SHORT, address);
  hbs_stream_absorb(engine, &stream, left, N);
  hbs_stream_absorb(engine, &stream, right, N);
  hbs_stream_finish(engine, &stream, out);
}

#define DEFINE_CONSTRUCTION(name, open)                                                         \
  static void name##_step(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t position, \
                          uint8_t* value) {                                                     \
    hash_step(open, engine, leaf, chain, position, value);                                      \
  }                                                                                             \
  static void name##_leaf(hbs_engine* engine, const hbs_ots* ots, uint8_t* out) {               \
    hash_leaf(open, engine, ots, out);                                                          \
  }                                                                                             \
  static void name##_parent(hbs_engine* engine, uint32_t height, uint32_t index,                \
                            const uint8_t* left, const uint8_t* right, uint8_t* out) {          \
    hash_parent(open, engine, height, index, left, right, out);                                 \
  }                                                                                             \
  const hbs_construction name = {hbs_xmss_message_prefix, name##_step, name##_leaf, name##_parent}

DEFINE_CONSTRUCTION(hbs_xmss_simple_construction, open_simple);
DEFINE_CONSTRUCTION(hbs_xmss_simple_pre_construction, open_pre);

#endif

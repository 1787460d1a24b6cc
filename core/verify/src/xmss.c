/* The hashes of XMSS (RFC 8391, Sections 3 and 4.1). */
#include "bytes.h"
#include "offer.h"

#if HBS_WITH_XMSS

/* RFC 8391, Section 5.1: the number that starts each keyed hash. */
#define FUNCTION_F 0
#define FUNCTION_H 1
#define FUNCTION_H_MSG 2
#define FUNCTION_PRF 3

#define KEY_AND_MASK (HBS_ADDRESS_SIZE - 1) /* The low byte of that word of ADRS. */

/* Left halves that wait in an L-tree: one for each 1 bit in the number of a chain. */
#define LTREE_DEPTH (HBS_MAX_N > 32 ? 7 : 6)

/*@ requires \initialized(&tree->layer) && \initialized(&tree->address) && writable(out, 32);
    assigns out[0 .. 31] \from tree->layer, tree->address, type, word4, word5, word6;
    ensures \initialized(out + (0 .. 31)); */
HBS_NOINLINE void hbs_xmss_address(const hbs_tree* tree, uint32_t type, uint32_t word4,
                                   uint32_t word5, uint32_t word6, uint8_t out[HBS_ADDRESS_SIZE]) {
  store_be32(out, tree->layer);
  store_be32(out + 4, (uint32_t)(tree->address >> 32));
  store_be32(out + 8, (uint32_t)tree->address);
  store_be32(out + 12, type);
  store_be32(out + 16, word4);
  store_be32(out + 20, word5);
  store_be32(out + 24, word6);
  store_be32(out + 28, 0);
}

/* toByte() of Section 2.4. Returns the end of what it wrote. */
static uint8_t* write_number(uint8_t* out, uint64_t number, size_t width) {
  /*@ loop unroll 64; */
  for (size_t i = width; i-- > 0; number >>= 8) out[i] = (uint8_t)number;
  return out + width;
}

/* Algorithm 14: H_msg(r || root || toByte(idx_sig, n), M). */
size_t hbs_xmss_message_prefix(const hbs_tree* tree, uint64_t index, const uint8_t* randomizer,
                               const uint8_t* root, uint8_t* out) {
  const size_t n = tree->params.n;
  uint8_t* key = write_number(out, FUNCTION_H_MSG, tree->params.prefix_size);
  memcpy(key, randomizer, n);
  memcpy(key + n, root, n);
  return (size_t)(write_number(key + 2 * n, index, n) - out);
}

/* Absorbs toByte(function) || key. */
static void absorb_key(hbs_engine* engine, hbs_stream* stream, uint8_t function,
                       const uint8_t* key) {
  static const uint8_t zeros[HBS_MAX_N - 1] = {0};
  hbs_stream_absorb(engine, stream, zeros, engine->tree.params.prefix_size - 1U);
  hbs_stream_absorb(engine, stream, &function, 1);
  hbs_stream_absorb(engine, stream, key, engine->tree.params.n);
}

/* PRF(SEED, ADRS). With SHA-2 at full length the prefix is a whole block, so that keeping it halves
 * the work. The engine's own stream is free, since this construction's leaves do not use it. */
static void prf(hbs_engine* engine, const uint8_t* address, uint8_t* out) {
  if (HBS_OFFER(engine, prf, engine, address, out)) return;
  hbs_stream* stream = &engine->stream;
  if (!hbs_stream_resume(engine, stream)) {
    absorb_key(engine, stream, FUNCTION_PRF, engine->tree.seed);
    hbs_stream_remember(engine, stream);
  }
  hbs_stream_absorb(engine, stream, address, HBS_ADDRESS_SIZE);
  hbs_stream_finish(engine, stream, out);
}

/* F(KEY, left XOR BM) of Algorithm 2 or, given `right`, H(KEY, (left XOR BM_0) || (right XOR BM_1))
 * of Algorithm 7. */
static HBS_NOINLINE void masked_hash(hbs_engine* engine, uint8_t* address, const uint8_t* left,
                                     const uint8_t* right, uint8_t* out) {
  const size_t n = engine->tree.params.n;
  const size_t halves = right == NULL ? 1 : 2;
  uint8_t key[HBS_MAX_N] = {0};
  uint8_t masked[2 * HBS_MAX_N] = {0};
  prf(engine, address, key);
  for (size_t half = 0; half < halves; half++) {
    const uint8_t* value = half == 0 ? left : right;
    uint8_t* mask = masked + half * n;
    address[KEY_AND_MASK]++;
    prf(engine, address, mask);
    for (size_t i = 0; i < n; i++) mask[i] ^= value[i];
  }

  hbs_stream* stream = &engine->stream;
  hbs_stream_begin(engine, stream, HBS_STREAM_SHORT);
  absorb_key(engine, stream, right == NULL ? FUNCTION_F : FUNCTION_H, key);
  hbs_stream_absorb(engine, stream, masked, halves * n);
  hbs_stream_finish(engine, stream, out);
}

static void rand_hash(hbs_engine* engine, uint8_t* address, const uint8_t* left,
                      const uint8_t* right, uint8_t* out) {
  if (HBS_OFFER(engine, rand_hash, engine, address, left, right, out)) return;
  masked_hash(engine, address, left, right, out);
}

static void xmss_step(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t position,
                      uint8_t* value) {
  uint8_t address[HBS_ADDRESS_SIZE];
  hbs_xmss_address(&engine->tree, HBS_ADDRESS_OTS, leaf, chain, position, address);
  masked_hash(engine, address, value, NULL, value);
}

/* The L-tree of Algorithm 8, built from the left so that no more than a node a level is kept. */
static void xmss_leaf(hbs_engine* engine, const hbs_ots* ots, uint8_t* out) {
  const uint32_t last = engine->tree.params.chains - 1U;
  uint8_t waiting[LTREE_DEPTH][HBS_MAX_N];
  size_t depth = 0;
  /*@ loop unroll 131; */
  for (uint32_t chain = 0;; chain++) {
    hbs_chain_end(engine, ots, chain, out);
    /*@ loop unroll 8; */
    for (uint32_t height = 0, index = chain; index != 0; height++, index >>= 1) {
      if (index & 1) {
        uint8_t address[HBS_ADDRESS_SIZE];
        hbs_xmss_address(&engine->tree, HBS_ADDRESS_LTREE, ots->leaf, height, index >> 1, address);
        rand_hash(engine, address, waiting[--depth], out, out);
      } else if (chain != last) {
        break; /* A left half waits for its sibling; only the last is lifted without one. */
      }
    }
    if (chain == last) return;
    if (depth == LTREE_DEPTH) break;
    memcpy(waiting[depth++], out, engine->tree.params.n);
  }
  hbs_engine_fail(engine, HBS_UNSUPPORTED); /* An extra set with too many chains. */
}

static void xmss_parent(hbs_engine* engine, uint32_t height, uint32_t index, const uint8_t* left,
                        const uint8_t* right, uint8_t* out) {
  uint8_t address[HBS_ADDRESS_SIZE];
  hbs_xmss_address(&engine->tree, HBS_ADDRESS_TREE, 0, height - 1, index, address);
  rand_hash(engine, address, left, right, out);
}

const hbs_construction hbs_xmss_construction = {hbs_xmss_message_prefix, xmss_step, xmss_leaf,
                                                xmss_parent};

#endif

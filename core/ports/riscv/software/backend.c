/* Chains and XMSS nodes with the two software optimisations of Wang et al., Section 4: padding that
 * is written once, and a PRF prefix that is hashed once. Rounds on words that do not change from
 * block to block are run once too. */
#include "hbs/rv32.h"
#include "software/compress.h"

static uint32_t rotr(uint32_t x, unsigned n) { return x >> n | x << (32 - n); }

/* Runs the first `rounds` rounds of `block` (FIPS 180-4, Section 6.2.2, step 3). */
static void take_head_start(hbs_head_start* start, const uint32_t chaining[8],
                            const uint32_t* block, uint32_t rounds) {
  uint32_t a = chaining[0], b = chaining[1], c = chaining[2], d = chaining[3];
  uint32_t e = chaining[4], f = chaining[5], g = chaining[6], h = chaining[7];
  for (uint32_t t = 0; t < rounds; t++) {
    const uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + (g ^ (e & (f ^ g))) +
                        hbs_sha256_k[t] + block[t];
    const uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));
    h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
  }
  const uint32_t working[8] = {a, b, c, d, e, f, g, h};
  UNROLLED for (uint32_t i = 0; i < 8; i++) start->working[(i - rounds) % 8] = working[i];
  start->b_xor_c = b ^ c;
  start->rounds = rounds;
}

static void lms_chain(const hbs_tree* tree, uint32_t leaf, uint32_t chain, uint32_t from,
                      uint32_t to, uint8_t* value) {
  const size_t words = tree->params.n / 4;
  uint32_t block[BLOCK_WORDS], current[VALUE_WORDS];
  hbs_head_start start;
  lms_block_begin(block, tree, leaf);
  take_head_start(&start, hbs_sha256_iv, block, LMS_FIXED_WORDS);
  hbs_riscv_load(current, value, words);
  for (uint32_t position = from; position < to; position++) {
    lms_block_step(block, chain, position, current, words);
    hbs_rv32_compress(current, hbs_sha256_iv, block, &start);
  }
  hbs_riscv_store(value, current, words);
}

#if HBS_WITH_XMSS

/* What take_head_start() gives for toByte(0, 32) and toByte(1, 32), with which F and H begin. */
static const hbs_head_start start_of_f = {{0x5e498fb3, 0x965ecae2, 0x6bb2da87, 0x489fc27e,
                                           0x9426ec60, 0x79c76dda, 0x9d120f96, 0x2cab14aa},
                                          0xfdec1065,
                                          8};
static const hbs_head_start start_of_h = {{0x5e498fb4, 0x965ecae2, 0x6bb2da87, 0x489fc27e,
                                           0x9426ec61, 0x79c76dda, 0x9d120f96, 0x2cab14aa},
                                          0xfdec1065,
                                          8};

/* The state after toByte(3, 32) || SEED, which the engine keeps for its own PRF too. */
static const uint32_t* prf_prefix(hbs_engine* engine) {
  static const uint8_t domain[32] = {[31] = DOMAIN_PRF};
  hbs_stream stream;
  if (!engine->has_prefix && !hbs_stream_resume(engine, &stream)) {
    hbs_stream_absorb(engine, &stream, domain, sizeof domain);
    hbs_stream_absorb(engine, &stream, engine->tree.seed, 32);
    hbs_stream_remember(engine, &stream);
  }
  return engine->prefix.sha256.h;
}

/* RFC 8391, Algorithm 2. */
static void xmss_chain(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t from,
                       uint32_t to, uint8_t* value) {
  const uint32_t* prefix = prf_prefix(engine);
  uint32_t address[BLOCK_WORDS], keyed[BLOCK_WORDS], masked[BLOCK_WORDS], scratch[VALUE_WORDS];
  hbs_head_start start;
  chain_address(address, &engine->tree, leaf, chain);
  pad_768(address);
  take_head_start(&start, prefix, address, HASH_ADDRESS);
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) keyed[i] = 0;
  hbs_riscv_load(masked, value, VALUE_WORDS);
  pad_768(masked);

  for (uint32_t position = from; position < to; position++) {
    address[HASH_ADDRESS] = position;
    address[KEY_AND_MASK] = 0;
    hbs_rv32_compress(keyed + VALUE_WORDS, prefix, address, &start);
    address[KEY_AND_MASK] = 1;
    hbs_rv32_compress(scratch, prefix, address, &start);
    for (int i = 0; i < VALUE_WORDS; i++) masked[i] ^= scratch[i];
    hbs_rv32_compress(scratch, hbs_sha256_iv, keyed, &start_of_f);
    hbs_rv32_compress(masked, scratch, masked, NULL);
  }
  hbs_riscv_store(value, masked, VALUE_WORDS);
}

/* RFC 8391, Algorithm 7. */
static hbs_status rand_hash(void* context, hbs_engine* engine, const uint8_t* node_address,
                            const uint8_t* left, const uint8_t* right, uint8_t* out) {
  (void)context;
  if (!is_sha256_xmss(&engine->tree.params)) return HBS_DECLINED;
  const uint32_t* prefix = prf_prefix(engine);
  uint32_t address[BLOCK_WORDS], keyed[BLOCK_WORDS], masked[BLOCK_WORDS], scratch[BLOCK_WORDS];
  hbs_riscv_load(address, node_address, VALUE_WORDS);
  pad_768(address);
  UNROLLED for (int i = 0; i < VALUE_WORDS - 1; i++) keyed[i] = 0;
  keyed[VALUE_WORDS - 1] = DOMAIN_H;
  hbs_riscv_load(masked, left, VALUE_WORDS);
  hbs_riscv_load(masked + VALUE_WORDS, right, VALUE_WORDS);

  hbs_rv32_compress(keyed + VALUE_WORDS, prefix, address, NULL);
  address[KEY_AND_MASK] = 1;
  hbs_rv32_compress(scratch, prefix, address, NULL);
  address[KEY_AND_MASK] = 2;
  hbs_rv32_compress(scratch + VALUE_WORDS, prefix, address, NULL);
  for (int i = 0; i < BLOCK_WORDS; i++) masked[i] ^= scratch[i];
  hbs_rv32_compress(scratch, hbs_sha256_iv, keyed, &start_of_h);
  hbs_rv32_compress(scratch, scratch, masked, NULL);
  hbs_rv32_compress(scratch, scratch, hbs_riscv_padding_1024, NULL);
  hbs_riscv_store(out, scratch, VALUE_WORDS);
  return HBS_READY;
}

#endif

static hbs_status walk_chain(void* context, hbs_engine* engine, uint32_t leaf, uint32_t chain,
                             uint32_t from, uint32_t to, uint8_t* value) {
  (void)context;
#if HBS_WITH_XMSS
  if (is_sha256_xmss(&engine->tree.params)) {
    xmss_chain(engine, leaf, chain, from, to, value);
    return HBS_READY;
  }
#endif
  if (!is_sha256_lms(&engine->tree.params)) return HBS_DECLINED;
  lms_chain(&engine->tree, leaf, chain, from, to, value);
  return HBS_READY;
}

const hbs_backend hbs_rv32_backend = {
    .chain = walk_chain,
#if HBS_WITH_XMSS
    .rand_hash = rand_hash,
#endif
};

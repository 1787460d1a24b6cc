/* The hashes of LMS (RFC 8554, Sections 4 and 5). */
#include "bytes.h"
#include "hbs/engine.h"

#if HBS_WITH_LMS

/* RFC 8554, Section 7.1. */
#define D_PBLC 0x8080
#define D_MESG 0x8181
#define D_LEAF 0x8282
#define D_INTR 0x8383

/* Every hash starts with I || u32str(number) || u16str(tag). */
#define HEAD_SIZE (HBS_LMS_ID_SIZE + 6)

static void write_head(const hbs_tree* tree, uint32_t number, uint32_t tag, uint8_t* out) {
  memcpy(out, tree->seed, HBS_LMS_ID_SIZE);
  store_be32(out + HBS_LMS_ID_SIZE, number);
  out[HEAD_SIZE - 2] = (uint8_t)(tag >> 8);
  out[HEAD_SIZE - 1] = (uint8_t)tag;
}

static HBS_NOINLINE void absorb_head(hbs_engine* engine, hbs_stream* stream, uint32_t number,
                                     uint32_t tag) {
  uint8_t head[HEAD_SIZE];
  write_head(&engine->tree, number, tag, head);
  hbs_stream_absorb(engine, stream, head, sizeof head);
}

static HBS_NOINLINE void absorb_byte(hbs_engine* engine, hbs_stream* stream, uint8_t byte) {
  hbs_stream_absorb(engine, stream, &byte, 1);
}

static void absorb_value(hbs_engine* engine, hbs_stream* stream, const uint8_t* value) {
  hbs_stream_absorb(engine, stream, value, engine->tree.params.n);
}

/* RFC 8554, Section 5.3 numbers nodes downwards from the root, which is 1.
 * The engine counts height upwards from the leaves, so convert here. */
static uint32_t node_number(const hbs_engine* engine, uint32_t height, uint32_t index) {
  return (UINT32_C(1) << (engine->tree.params.height - height)) + index;
}

/* Algorithm 4b: Q = H(I || u32str(q) || u16str(D_MESG) || C || message). */
static size_t message_prefix(const hbs_tree* tree, uint64_t index, const uint8_t* randomizer,
                             const uint8_t* root, uint8_t* out) {
  (void)root;
  write_head(tree, (uint32_t)index, D_MESG, out);
  memcpy(out + HEAD_SIZE, randomizer, tree->params.n);
  return HEAD_SIZE + (size_t)tree->params.n;
}

/* Algorithm 4b: tmp = H(I || u32str(q) || u16str(i) || u8str(j) || tmp). */
static void lms_step(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t position,
                     uint8_t* value) {
  hbs_stream stream;
  hbs_stream_begin(engine, &stream, HBS_STREAM_SHORT);
  absorb_head(engine, &stream, leaf, chain);
  absorb_byte(engine, &stream, (uint8_t)position);
  absorb_value(engine, &stream, value);
  hbs_stream_finish(engine, &stream, value);
}

/* Algorithm 4b: K = H(I || u32str(q) || u16str(D_PBLC) || z[0] || ... || z[p-1]), and then
 * Section 5.3: H(I || u32str(r) || u16str(D_LEAF) || K). */
static void lms_leaf(hbs_engine* engine, const hbs_ots* ots, uint8_t* out) {
  hbs_stream* stream = &engine->stream;
  hbs_stream_begin(engine, stream, HBS_STREAM_LEAF);
  absorb_head(engine, stream, ots->leaf, D_PBLC);
  if (__STDC_HOSTED__ && ots->digits == NULL) { /* A host gains more than a device would spend. */
    const hbs_params* params = &engine->tree.params;
    hbs_stream_absorb(engine, stream, ots->values, (size_t)params->chains * params->n);
  } else {
    for (uint32_t chain = 0; chain < engine->tree.params.chains; chain++) {
      hbs_chain_end(engine, ots, chain, out);
      absorb_value(engine, stream, out);
    }
  }
  hbs_stream_finish(engine, stream, out);

  hbs_stream_begin(engine, stream, HBS_STREAM_SHORT);
  absorb_head(engine, stream, node_number(engine, 0, ots->leaf), D_LEAF);
  absorb_value(engine, stream, out);
  hbs_stream_finish(engine, stream, out);
}

/* Section 5.3: H(I || u32str(r) || u16str(D_INTR) || T[2r] || T[2r+1]). */
static void lms_parent(hbs_engine* engine, uint32_t height, uint32_t index, const uint8_t* left,
                       const uint8_t* right, uint8_t* out) {
  hbs_stream* stream = &engine->stream;
  hbs_stream_begin(engine, stream, HBS_STREAM_SHORT);
  absorb_head(engine, stream, node_number(engine, height, index), D_INTR);
  absorb_value(engine, stream, left);
  absorb_value(engine, stream, right);
  hbs_stream_finish(engine, stream, out);
}

const hbs_construction hbs_lms_construction = {message_prefix, lms_step, lms_leaf, lms_parent};

#endif

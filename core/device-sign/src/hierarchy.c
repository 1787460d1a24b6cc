#include "hierarchy.h"

#include "bytes.h"

#define LINK_LABEL UINT32_C(0x4c4e4b00) /* "LNK", and the level. */

/* An HSS key may be taller than an index is wide. */
static uint64_t shifted(uint64_t index, uint32_t bits) { return bits < 64 ? index >> bits : 0; }

static void select_level(hbs_call* call, uint32_t level, uint64_t index) {
  hbs_lay_out_level(&call->key.shape, level, &call->level);
  const uint32_t leaves = UINT32_C(1) << call->level.params.height;
  call->leaf = (uint32_t)shifted(index, call->level.height_below) % leaves;
  call->engine.tree.params = call->level.params;
}

#if HBS_WITH_LMS
static void enter_lms_tree(hbs_call* call, uint32_t level, uint64_t index) {
  hbs_engine* engine = &call->engine;
  call->secret = (hbs_secret){call->key.seed, call->key.seed_size - HBS_LMS_ID_SIZE};
  engine->tree.seed = call->secret.data + call->secret.size;
  for (uint32_t at = 0;; at++) {
    select_level(call, at, index);
    hbs_engine_select(engine);
    if (at == level) return;

    uint8_t id[HBS_MAX_N]; /* The parent's I is needed until both are derived. */
    hbs_derive_lms(engine, &call->secret, call->leaf, HBS_LMS_CHILD_ID, id);
    hbs_derive_lms(engine, &call->secret, call->leaf, HBS_LMS_CHILD_SEED, call->child_seed);
    memcpy(call->child_id, id, sizeof call->child_id);
    call->secret = (hbs_secret){call->child_seed, call->key.shape.n};
    engine->tree.seed = call->child_id;
  }
}
#endif

void hbs_enter_tree(hbs_call* call, uint32_t level, uint64_t index) {
  const hbs_shape* shape = &call->key.shape;
#if HBS_WITH_LMS
  if (hbs_shape_is_lms(shape)) {
    enter_lms_tree(call, level, index);
    return;
  }
#endif
  /* All trees share the seeds, and differ by their addresses. Layers count from the bottom. */
  hbs_tree* tree = &call->engine.tree;
  select_level(call, level, index);
  call->secret = (hbs_secret){call->key.seed, shape->n};
  tree->seed = call->key.seed + 2 * shape->n;
  tree->layer = shape->levels - 1 - level;
  tree->address = index >> (call->level.height_below + tree->params.height);
  hbs_engine_select(&call->engine);
}

/* RFC 8554, Section 5.3. */
static void encode_lms_key(const hbs_tree* tree, const uint8_t* root, uint8_t* out) {
  store_be32(out, tree->params.type);
  store_be32(out + 4, tree->params.ots_type);
  memcpy(out + 8, tree->seed, HBS_LMS_ID_SIZE);
  memcpy(out + 8 + HBS_LMS_ID_SIZE, root, tree->params.n);
}

/* RFC 8554, Section 6.1; RFC 8391, Sections 4.1.7 and 4.2.2. */
size_t hbs_encode_public_key(hbs_call* call, uint8_t out[HBS_MAX_KEY_SIZE]) {
  const hbs_shape* shape = &call->key.shape;
  const hbs_tree* tree = &call->engine.tree;
  const size_t prefix = shape->spec.scheme == HBS_HSS ? 4 : 0;
  hbs_enter_tree(call, 0, 0);
  if (hbs_shape_is_lms(shape)) {
    if (prefix != 0) store_be32(out, shape->levels);
    encode_lms_key(tree, call->key.root, out + prefix);
  } else {
    store_be32(out, tree->params.type);
    memcpy(out + 4, call->key.root, shape->n);
    memcpy(out + 4 + shape->n, tree->seed, shape->n);
  }
  return prefix + hbs_key_size(&tree->params);
}

/* C or r. In both schemes it comes just before the values that sign a hashed message. */
static uint8_t* randomizer_of(const hbs_call* call) {
  return call->signature + call->level.values - call->key.shape.n;
}

/* Writes all of the tree's own signature but its values and its path. */
static void encode_frame(hbs_call* call, uint64_t index) {
  const hbs_shape* shape = &call->key.shape;
  const hbs_params* params = &call->level.params;
  uint8_t* randomizer = randomizer_of(call);
#if HBS_WITH_LMS
  if (hbs_shape_is_lms(shape)) { /* RFC 8554, Sections 5.4 and 6.2. */
    if (shape->spec.scheme == HBS_HSS) store_be32(call->signature, shape->levels - 1);
    store_be32(randomizer - 8, call->leaf);
    store_be32(randomizer - 4, params->ots_type);
    hbs_derive_lms(&call->engine, &call->secret, call->leaf, HBS_LMS_RANDOMIZER, randomizer);
    store_be32(call->signature + call->level.path - 4, params->type);
    return;
  }
#endif
#if HBS_WITH_XMSS
  hbs_derive_xmss_randomizer(&call->engine, call->key.seed + shape->n, index, randomizer);
  for (size_t i = hbs_index_size(params); i-- > 0; index >>= 8) call->signature[i] = (uint8_t)index;
#else
  (void)index;
#endif
}

/* The digits of a message, under the randomizer that encode_frame() wrote. */
static HBS_NOINLINE void digest_message(hbs_call* call, uint64_t index, const uint8_t* message,
                                        size_t size, hbs_digits* digits) {
  hbs_engine* engine = &call->engine;
  uint8_t prefix[HBS_MAX_MESSAGE_PREFIX];
  const size_t prefix_size = engine->tree.params.construction->message_prefix(
      &engine->tree, hbs_shape_is_lms(&call->key.shape) ? call->leaf : index, randomizer_of(call),
      call->key.root, prefix);
  hbs_stream_begin(engine, &engine->stream, HBS_STREAM_MESSAGE);
  hbs_stream_absorb(engine, &engine->stream, prefix, prefix_size);
  hbs_stream_absorb(engine, &engine->stream, message, size);
  hbs_stream_finish(engine, &engine->stream, digits->bytes);
  hbs_append_checksum(&engine->tree.params, digits);
}

/* Encodes what surrounds the link from `level` to the tree below it, and gives the digits that the
 * link signs. Leaves the engine on `level`. */
static void frame_link(hbs_call* call, uint32_t level, uint64_t index, const uint8_t* child_root,
                       hbs_digits* digits) {
  if (!hbs_shape_is_lms(&call->key.shape)) { /* RFC 8391, Algorithm 16 signs the root, unhashed. */
    hbs_enter_tree(call, level, index);
    memcpy(digits->bytes, child_root, call->key.shape.n);
    hbs_append_checksum(&call->level.params, digits);
    return;
  }
  /* RFC 8554, Section 6.1: the child's whole key is an ordinary message. It precedes its q. */
  hbs_enter_tree(call, level + 1, index);
  const size_t size = hbs_key_size(&call->level.params);
  uint8_t* child_key = randomizer_of(call) - 8 - size;
  encode_lms_key(&call->engine.tree, child_root, child_key);
  hbs_enter_tree(call, level, index);
  encode_frame(call, index);
  digest_message(call, index, child_key, size, digits);
}

/* The stored form of the link on the engine's level, labelled with the number of the child. */
static hbs_record link_record(const hbs_call* call, uint32_t level, uint64_t index,
                              uint8_t* child_root) {
  const hbs_params* params = &call->level.params;
  const uint64_t child = shifted(index, call->level.height_below);
  return (hbs_record){{LINK_LABEL | level, (uint32_t)(child >> 32), (uint32_t)child},
                      {{call->signature + call->level.values, (size_t)params->chains * params->n},
                       {call->signature + call->level.path, (size_t)params->height * params->n},
                       {child_root, params->n}}};
}

/* A link that flash has lost is made again. Had a fault changed its digest either time, one
 * one-time key would have signed two. So everything from the seed to the digest is computed twice,
 * and the link is verified before it is stored. */
static HBS_NOINLINE void make_link(hbs_call* call, uint32_t level, uint64_t index,
                                   const uint8_t* root, uint8_t* child_root) {
  hbs_engine* engine = &call->engine;
  const size_t n = call->key.shape.n;
  hbs_digits digits, again;
  hbs_enter_tree(call, level + 1, index);
  hbs_tree_build(call, child_root);
  frame_link(call, level, index, child_root, &digits);
  hbs_enter_tree(call, level + 1, index);
  hbs_tree_root(call, child_root);
  frame_link(call, level, index, child_root, &again);
  if (!hbs_call_ok(call)) return;
  if (memcmp(digits.bytes, again.bytes, n + 2) != 0) hbs_engine_fail(engine, HBS_INVALID);

  hbs_tree_path(call, root);
  hbs_tree_sign_once(call, &digits);
  uint8_t reached[HBS_MAX_N];
  const hbs_ots ots = {call->leaf, call->signature + call->level.values, &again};
  hbs_root_from_signature(engine, &ots, call->signature + call->level.path, reached);
  if (!hbs_call_ok(call)) return;
  if (memcmp(reached, root, n) != 0) hbs_engine_fail(engine, HBS_INVALID);

  const hbs_record record = link_record(call, level, index, child_root);
  hbs_storage_erase(&call->storage, call->level.link);
  hbs_record_write(&call->storage, call->level.link.offset, &record);
}

static HBS_NOINLINE bool load_link(hbs_call* call, uint32_t level, uint64_t index,
                                   uint8_t* child_root) {
  hbs_digits digits;
  hbs_enter_tree(call, level, index);
  const hbs_record record = link_record(call, level, index, child_root);
  if (!hbs_record_read(&call->storage, call->level.link.offset, &record)) return false;
  frame_link(call, level, index, child_root, &digits);
  return true;
}

void hbs_begin_signature(hbs_call* call, uint64_t index) {
  const hbs_shape* shape = &call->key.shape;
  uint8_t root[HBS_MAX_N], child_root[HBS_MAX_N] = {0};
  memcpy(root, call->key.root, shape->n);
  for (uint32_t level = 0; level + 1 < shape->levels && hbs_call_ok(call); level++) {
    if (!load_link(call, level, index, child_root)) make_link(call, level, index, root, child_root);
    memcpy(root, child_root, shape->n);
  }
  if (!hbs_call_ok(call)) return;
  hbs_enter_tree(call, shape->levels - 1, index);
  hbs_tree_path(call, root);
}

void hbs_finish_signature(hbs_call* call, uint64_t index, const uint8_t* message, size_t size) {
  hbs_digits digits;
  hbs_enter_tree(call, call->key.shape.levels - 1, index);
  encode_frame(call, index);
  digest_message(call, index, message, size, &digits);
  hbs_tree_sign_once(call, &digits);
}

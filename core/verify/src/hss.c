/* The encodings and the levels of HSS (RFC 8554, Section 6). Bare LMS is one level, unprefixed. */
#include "bytes.h"
#include "levels.h"

#if HBS_WITH_LMS

#define TYPES_SIZE 8 /* The two types that start an LMS key. */

/*@ predicate can_fill(hbs_tree* tree, hbs_level* out, hbs_options* options) =
      \valid(tree) && \valid(out) && \separated(tree, out, options) && no_extra_sets(options);

    predicate can_parse(hbs_inputs* inputs, hbs_tree* tree, hbs_level* out) =
      \valid_read(inputs) && \separated(inputs, tree, out) &&
      can_fill(tree, out, inputs->options) &&
      \object_pointer(inputs->key.data) && in_bounds(inputs->key.data, inputs->key.size);

    predicate has_key(hbs_tree* tree, hbs_level* out) =
      is_lms_set(&tree->params) && out->root == tree->seed + HBS_LMS_ID_SIZE &&
      in_bounds(tree->seed - TYPES_SIZE, TYPES_SIZE + HBS_LMS_ID_SIZE + tree->params.n);

    predicate has_signature(hbs_params* params, hbs_level* out) =
      in_bounds(out->randomizer, params->n) &&
      in_bounds(out->ots.values, params->chains * params->n) &&
      in_bounds(out->path, params->height * params->n); */

/* An LMS key (Section 5.3) at the start of `room` bytes. */
/*@ requires can_fill(tree, out, options) && in_bounds(key, room);
    assigns tree->params, tree->seed, out->root;
    ensures \result == HBS_READY ==> has_key(tree, out) && 24 + tree->params.n <= room; */
static hbs_status parse_lms_key(const uint8_t* key, size_t room, const hbs_options* options,
                                hbs_tree* tree, hbs_level* out) {
  if (room < TYPES_SIZE) return HBS_BAD_KEY;
  if (!hbs_params_find(HBS_LMS, load_be32(key), load_be32(key + 4), options, &tree->params)) {
    return HBS_UNSUPPORTED;
  }
  if (room < hbs_key_size(&tree->params)) return HBS_BAD_KEY;
  tree->seed = key + TYPES_SIZE;
  out->root = tree->seed + HBS_LMS_ID_SIZE;
  return HBS_READY;
}

/* An LMS signature (Section 5.4) at the start of `room` bytes. The key alone gives the sizes. */
/*@ requires \valid(out) && \valid_read(params) && \separated(params, out) && is_lms_set(params);
    requires in_bounds(signature, room);
    assigns out->index, out->ots.leaf, out->randomizer, out->ots.values, out->path;
    ensures \result ==> has_signature(params, out);
    ensures \result ==> 12 + (1 + params->chains + params->height) * params->n <= room; */
static bool parse_lms_signature(const uint8_t* signature, size_t room, const hbs_params* params,
                                hbs_level* out) {
  if (room < hbs_signature_size(params)) return false;
  out->ots.leaf = load_be32(signature);
  out->index = out->ots.leaf;
  out->randomizer = signature + 8;
  out->ots.values = out->randomizer + params->n;
  const uint8_t* type = out->ots.values + (size_t)params->chains * params->n;
  out->path = type + 4;
  return load_be32(signature + 4) == params->ots_type && load_be32(type) == params->type &&
         out->ots.leaf >> params->height == 0;
}

/*@ requires can_parse(inputs, tree, out);
    assigns tree->params, tree->seed, out->root, out->count;
    ensures \result == HBS_READY ==> has_key(tree, out);
    ensures \result == HBS_READY ==> 1 <= out->count <= 8; */
hbs_status hbs_hss_key(const hbs_inputs* inputs, hbs_tree* tree, hbs_level* out) {
  const uint8_t* key = inputs->key.data;
  size_t size = inputs->key.size;
  out->count = 1;
  if (inputs->key.scheme == HBS_HSS) {
    if (size < 4) return HBS_BAD_KEY;
    out->count = load_be32(key);
    if (out->count < 1 || out->count > HBS_MAX_HSS_LEVELS) return HBS_BAD_KEY;
    key += 4;
    size -= 4;
  }
  const hbs_status status = parse_lms_key(key, size, inputs->options, tree, out);
  return status == HBS_READY && size != hbs_key_size(&tree->params) ? HBS_BAD_KEY : status;
}

/* Section 6.3: Nspk, then a signature and the key that it signs for each upper level, and last the
 * message's signature. Levels differ in size, so finding one means reading all those above it. */
/*@ requires can_parse(inputs, tree, out);
    requires \object_pointer(inputs->signature);
    requires in_bounds(inputs->signature, inputs->signature_size);
    assigns tree->params, tree->seed, *out;
    ensures \result == HBS_READY ==> has_key(tree, out) && has_signature(&tree->params, out);
    ensures \result == HBS_READY ==> 1 <= out->count <= 8; */
hbs_status hbs_hss_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out) {
  const hbs_status status = hbs_hss_key(inputs, tree, out);
  if (status != HBS_READY) return status;

  const uint8_t* next = inputs->signature;
  size_t room = inputs->signature_size;
  if (inputs->key.scheme == HBS_HSS) {
    if (room < 4 || load_be32(next) != out->count - 1) return HBS_MALFORMED;
    next += 4;
    room -= 4;
  }
  /*@ loop invariant in_bounds(next, room) && has_key(tree, out);
      loop assigns level, next, room, tree->params, tree->seed, out->root, out->index,
                   out->ots.leaf, out->randomizer, out->ots.values, out->path;
      loop variant level; */
  for (uint32_t level = out->count - 1;; level--) {
    if (!parse_lms_signature(next, room, &tree->params, out)) return HBS_MALFORMED;
    size_t size = hbs_signature_size(&tree->params);
    if (level <= up) return level == 0 && room != size ? HBS_MALFORMED : HBS_READY;

    if (parse_lms_key(next + size, room - size, inputs->options, tree, out) != HBS_READY) {
      return HBS_MALFORMED;
    }
    size += hbs_key_size(&tree->params);
    next += size;
    room -= size;
  }
}

/* The RFC goes down from the top; we go up, since the message's digest is already at hand. Each
 * level's message is the key below it, in which we hash the root that we computed rather than the
 * one claimed. So even if a glitch skips a comparison here, a forgery still fails the last one. */
void hbs_hss_climb(hbs_verifier* verifier) {
  hbs_engine* engine = &verifier->engine;
  hbs_level level;
  if (!hbs_enter_level(verifier, 0, &level)) return;
  for (uint32_t up = 1;; up++) {
    hbs_root_from_signature(engine, &level.ots, level.path, verifier->root);
    if (up >= level.count) break;

    const uint8_t* child_key = engine->tree.seed - TYPES_SIZE;
    const size_t child_n = engine->tree.params.n;
    if (memcmp(verifier->root, level.root, child_n) != 0) hbs_engine_fail(engine, HBS_INVALID);
    if (!hbs_enter_level(verifier, up, &level)) return;
    hbs_begin_message(engine, &level);
    hbs_stream_absorb(engine, &engine->stream, child_key, TYPES_SIZE + HBS_LMS_ID_SIZE);
    hbs_stream_absorb(engine, &engine->stream, verifier->root, child_n);
    hbs_stream_finish(engine, &engine->stream, verifier->digits.bytes);
    hbs_append_checksum(&engine->tree.params, &verifier->digits);
  }
  verifier->trusted_root = level.root;
}

#endif

#include "tree.h"

#include "bytes.h"
#include "offer.h"

/* As HBS_OFFER, for the signer's own table. */
#define OFFER(call, entry, ...)                                                         \
  ((call)->backend != NULL && (call)->backend->entry != NULL &&                         \
   (!hbs_call_ok(call) ||                                                               \
    hbs_engine_settle(&(call)->engine,                                                  \
                      (call)->backend->entry((call)->backend->context, &(call)->engine, \
                                             &(call)->secret, __VA_ARGS__))))

/* Takes each chain from its secret start to its digit or, without digits, to its end. */
static void walk_chains(hbs_call* call, uint32_t leaf, const hbs_digits* digits) {
  hbs_engine* engine = &call->engine;
  const hbs_params* params = &engine->tree.params;
  const uint32_t end = (UINT32_C(1) << params->digit_bits) - 1;
  uint8_t* value = call->signature + call->level.values;
  if (!hbs_call_ok(call)) return;
  if (!OFFER(call, chain_starts, leaf, value)) {
    hbs_derive_chain_starts(engine, &call->secret, leaf, value);
  }
  for (uint32_t chain = 0; chain < params->chains && hbs_call_ok(call); chain++) {
    const uint32_t to = digits == NULL ? end : hbs_digit(params, digits, chain);
    hbs_chain_walk(engine, leaf, chain, 0, to, value);
    value += params->n;
  }
}

void hbs_tree_sign_once(hbs_call* call, const hbs_digits* digits) {
  walk_chains(call, call->leaf, digits);
}

static void compute_leaf(hbs_call* call, uint32_t leaf, uint8_t* out) {
  if (OFFER(call, leaf, leaf, out)) return;
  const hbs_ots ends = {leaf, call->signature + call->level.values, NULL};
  walk_chains(call, leaf, NULL);
  call->engine.tree.params.construction->leaf(&call->engine, &ends, out);
}

/* The cache has the nodes in the order of RFC 8554, Section 5.3, without the root. */
static uint32_t cache_offset(const hbs_level_layout* level, uint32_t height, uint32_t index) {
  const uint32_t number = (UINT32_C(1) << (level->params.height - height)) + index;
  return level->cache.offset + (number - 2) * hbs_in_cells(level->params.n);
}

/* treeHash of RFC 8391, Algorithm 9: node `index` at height `top`. A left child waits for its
 * sibling in the path's place for its height, so this overwrites the first `top` of those. */
static void compute_node(hbs_call* call, uint32_t top, uint32_t index, bool fill_cache,
                         uint8_t* out) {
  const hbs_signer* signer = call->signer;
  const hbs_level_layout* level = &call->level;
  const size_t n = level->params.n;
  for (uint32_t leaf = index << top; leaf >> top == index && hbs_call_ok(call); leaf++) {
    compute_leaf(call, leaf, out);
    for (uint32_t height = 0, at = leaf; height < top; height++, at >>= 1) {
      uint8_t* left = call->signature + level->path + height * n;
      if (fill_cache && height >= level->cache_height) {
        hbs_storage_write(&call->storage, cache_offset(level, height, at), out, n);
      }
      if (at % 2 == 0) {
        memcpy(left, out, n);
        break;
      }
      level->params.construction->parent(&call->engine, height + 1, at >> 1, left, out, out);
    }
    if (signer->keep_going != NULL && !signer->keep_going(signer->flash.context)) {
      hbs_engine_fail(&call->engine, HBS_STOPPED);
    }
  }
}

void hbs_tree_root(hbs_call* call, uint8_t* root) {
  compute_node(call, call->level.params.height, 0, false, root);
}

void hbs_tree_build(hbs_call* call, uint8_t* root) {
  hbs_storage_erase(&call->storage, call->level.cache);
  compute_node(call, call->level.params.height, 0, true, root);
}

/* Copies the cached part of the path, and tells whether that copy leads to `root`. So the cache
 * needs no mark of completion, and may be torn or stale in any way. */
static HBS_NOINLINE bool read_cached_path(hbs_call* call, const uint8_t* root) {
  const hbs_level_layout* level = &call->level;
  const size_t n = level->params.n;
  uint32_t height = level->cache_height, at = call->leaf >> height;
  if (height == level->params.height) return true;

  uint8_t node[HBS_MAX_N];
  hbs_storage_read(&call->storage, cache_offset(level, height, at), node, n);
  for (; height < level->params.height; height++, at >>= 1) {
    uint8_t* sibling = call->signature + level->path + height * n;
    hbs_storage_read(&call->storage, cache_offset(level, height, at ^ 1), sibling, n);
    level->params.construction->parent(&call->engine, height + 1, at >> 1, at % 2 ? sibling : node,
                                       at % 2 ? node : sibling, node);
  }
  return memcmp(node, root, n) == 0;
}

void hbs_tree_path(hbs_call* call, const uint8_t* root) {
  if (!read_cached_path(call, root)) {
    uint8_t rebuilt[HBS_MAX_N];
    hbs_tree_build(call, rebuilt);
    if (!read_cached_path(call, root)) hbs_engine_fail(&call->engine, HBS_INVALID);
  }
  /* Downwards, since each node's computation overwrites the places below its own. */
  for (uint32_t height = call->level.cache_height; height-- > 0;) {
    uint8_t* sibling = call->signature + call->level.path + (size_t)height * call->level.params.n;
    compute_node(call, height, (call->leaf >> height) ^ 1, false, sibling);
  }
}

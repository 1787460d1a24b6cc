/* One Merkle tree with its secret: its nodes, its cache, and the signatures of its one-time keys.
 */
#ifndef HBS_TREE_H
#define HBS_TREE_H

#include "key.h"

/* All that one public call works with. It is wiped when the call ends. `engine.status` is the one
 * sticky status, which `storage` shares. */
typedef struct hbs_call {
  const hbs_signer* signer;
  const hbs_sign_backend* backend; /* Or null. */
  hbs_engine engine;
  hbs_storage storage;
  hbs_private_key key;
  uint8_t* signature; /* Of the key's size. */

  /* The tree that the engine is on: see hbs_enter_tree(). */
  hbs_level_layout level;
  uint32_t leaf; /* Through which the index passes. */
  hbs_secret secret;
  uint8_t child_seed[HBS_MAX_N];     /* Below the top of an HSS key: SEED, */
  uint8_t child_id[HBS_LMS_ID_SIZE]; /* and I. */
} hbs_call;

static inline bool hbs_call_ok(const hbs_call* call) { return call->engine.status == HBS_READY; }

/* These work in the level's part of the signature, and overwrite its values and its path. */

/* Computes the root from the secret alone, and touches no flash. */
void hbs_tree_root(hbs_call* call, uint8_t* root);

/* The same, while it erases the level's cache and fills it. */
void hbs_tree_build(hbs_call* call, uint8_t* root);

/* Writes the path of `call->leaf`. Rebuilds a cache that does not lead to `root`. */
void hbs_tree_path(hbs_call* call, const uint8_t* root);

/* Writes the values that sign `digits` with the one-time key of `call->leaf`, and keeps the path.
 * Two such results for one leaf let anyone forge. */
void hbs_tree_sign_once(hbs_call* call, const hbs_digits* digits);

#endif

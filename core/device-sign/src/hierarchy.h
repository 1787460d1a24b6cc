/* What HSS and XMSS^MT do above the single tree: derive the trees, link them, and encode the
 * results. LMS and XMSS are the case of one level. */
#ifndef HBS_HIERARCHY_H
#define HBS_HIERARCHY_H

#include "tree.h"

/* Puts the engine on the tree of `level` through which `index` passes, deriving it from the seed.
 */
void hbs_enter_tree(hbs_call* call, uint32_t level, uint64_t index);

/* Writes the key's public key, and returns its size. */
size_t hbs_encode_public_key(hbs_call* call, uint8_t out[HBS_MAX_KEY_SIZE]);

/* Writes the links and the bottom path of the signature at `index`. None of that depends on the
 * message, or uses the bottom one-time key. */
void hbs_begin_signature(hbs_call* call, uint64_t index);

/* Completes that signature. `index` must have been spent. */
void hbs_finish_signature(hbs_call* call, uint64_t index, const uint8_t* message, size_t size);

#endif

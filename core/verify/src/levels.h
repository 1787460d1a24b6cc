/* What each scheme's parser and level loop give to the public calls. */
#ifndef HBS_LEVELS_H
#define HBS_LEVELS_H

#include "bytes.h"
#include "hbs/inspect.h"

/* The part of a signature that belongs to one tree. Everything points into the key or signature. */
typedef struct hbs_level {
  uint64_t index;      /* As the message prefix wants it. */
  uint32_t count;      /* Of levels in the whole signature. */
  const uint8_t* root; /* HSS: what this tree's key claims. XMSS^MT: the top tree's. */
  const uint8_t* randomizer;
  const uint8_t* path;
  hbs_ots ots; /* Without digits. */
} hbs_level;

/* Each scheme has three calls:
 *
 * _key    checks the key, and fills `tree->params`, `tree->seed`, `out->count` and `out->root`.
 * _level  does that too, then finds the level `up` < count above the one that signs the message.
 *         With `up` = 0 it has checked the form and length of the whole signature.
 * _climb  goes from the message's digest in `verifier->digits` to `verifier->root`. */
hbs_status hbs_hss_key(const hbs_inputs* inputs, hbs_tree* tree, hbs_level* out);
hbs_status hbs_hss_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out);
void hbs_hss_climb(hbs_verifier* verifier);

hbs_status hbs_xmssmt_key(const hbs_inputs* inputs, hbs_tree* tree, hbs_level* out);
hbs_status hbs_xmssmt_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out);
void hbs_xmssmt_climb(hbs_verifier* verifier);

HBS_INLINE bool hbs_is_lms(hbs_scheme scheme) { return scheme == HBS_LMS || scheme == HBS_HSS; }
HBS_INLINE bool hbs_is_xmss(hbs_scheme scheme) {
  return scheme == HBS_XMSS || scheme == HBS_XMSSMT;
}

/* The _level call of the key's scheme. */
hbs_status hbs_find_level(const hbs_inputs* inputs, uint32_t up, hbs_tree* tree, hbs_level* out);

/* Makes the level `up` the engine's tree. False if the engine has failed. */
bool hbs_enter_level(hbs_verifier* verifier, uint32_t up, hbs_level* out);

/* Opens the engine's stream for the message that `level` signs. */
void hbs_begin_message(hbs_engine* engine, const hbs_level* level);

#endif

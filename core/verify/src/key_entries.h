/* What the image parser gives to key sets. */
#ifndef HBS_KEY_ENTRIES_H
#define HBS_KEY_ENTRIES_H

#include "hbs/key_set.h"

/* The SHA-256 by which an image or a set of fuses knows a key. */
void hbs_hash_key(const uint8_t* key, size_t size, uint8_t hash[HBS_KEY_HASH_SIZE]);

/* Looks through the unprotected entries for the key that has this `hash`. `*size` is that of the
 * entry found: the key's own, which is then in `key`; or else HBS_KEY_HASH_SIZE, which is less than
 * any key's; or 0. Returns HBS_READY, HBS_MALFORMED or HBS_READ_FAILED. */
hbs_status hbs_find_key_entry(const hbs_image_source* source, const uint8_t* hash,
                              uint8_t key[HBS_MAX_CARRIED_KEY], size_t* size);

#endif

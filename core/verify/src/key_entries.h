/* What the image parser gives to key sets. */
#ifndef HBS_KEY_ENTRIES_H
#define HBS_KEY_ENTRIES_H

#include "hbs/key_set.h"

/* The SHA-256 by which an image or a set of fuses knows a key. */
void hbs_hash_key(const uint8_t* key, size_t size, uint8_t hash[HBS_KEY_HASH_SIZE]);

typedef struct hbs_key_entry {
  bool found;  /* The key or its hash. */
  size_t size; /* Of the key itself; 0 if the image does not carry it. */
} hbs_key_entry;

/* Looks through the unprotected entries for the key that has this `hash`, and leaves it in `key` if
 * it is there. Returns HBS_READY, HBS_MALFORMED or HBS_READ_FAILED. */
hbs_status hbs_find_key_entry(const hbs_image_source* source, const uint8_t* hash,
                              uint8_t key[HBS_MAX_KEY_SIZE], hbs_key_entry* out);

#endif

/* An image's signature covers neither its last entries nor what follows them. Whoever passes a
 * download on could put anything there, so only what signers write is allowed. */
#ifndef HBSVERIFY_UNSIGNED_PARTS_H
#define HBSVERIFY_UNSIGNED_PARTS_H

#include <string.h>

#include "hbs/image.h"
#include "hbs/inspect.h"

#define MOST_ENTRIES 36
#define ROOM_FOR_OTHERS (8 << 10) /* Beside the valid signature, and a second one of its size. */

static const struct known_entry {
  uint16_t type;
  size_t least, most;
  bool repeats;
  const char* algorithm;
} known_entries[] = {
#include "formats/image/known_entries.inc"
};
#define KNOWN_ENTRIES (sizeof known_entries / sizeof known_entries[0])

/* Whether the entry has the form of a hash-based signature, under whatever key. */
static bool is_signature_entry(uint32_t type, const uint8_t* value, size_t size) {
  hbs_key key = {0, NULL, 0};
  if (type >= HBS_TLV_SIGNATURE(HBS_LMS) && type <= HBS_TLV_SIGNATURE(HBS_XMSSMT)) {
    key.scheme = (hbs_scheme)(type - HBS_TLV_SIGNATURE(0));
  }
  if (type == HBS_TLV_MCUBOOT_LMS || type == HBS_TLV_INFINEON_LMS) key.scheme = HBS_LMS;
  if (type == HBS_TLV_INFINEON_XMSS) key.scheme = HBS_XMSS;
  if (key.scheme == HBS_LMS || key.scheme == HBS_HSS) {
    hbs_signature_info info;
    return hbs_signature_parse(&key, value, size, NULL, &info) == HBS_READY;
  }
  hbs_params set;
  for (size_t i = 0; hbs_params_at(key.scheme, i, &set); i++) {
    if (hbs_signature_size(&set) == size) return true;
  }
  return false;
}

/* `area` is the whole unprotected area, from its magic on. */
static bool has_only_known_entries(const uint8_t* area, size_t area_size) {
  bool seen[KNOWN_ENTRIES] = {false};
  size_t at = 4;
  for (int count = 0; count < MOST_ENTRIES && at + 4 <= area_size; count++) {
    const uint32_t type = (uint32_t)area[at + 1] << 8 | area[at];
    const size_t size = (size_t)area[at + 3] << 8 | area[at + 2];
    at += 4;
    bool is_known = size <= area_size - at && is_signature_entry(type, area + at, size);
    for (size_t i = 0; i < KNOWN_ENTRIES; i++) {
      const struct known_entry* known = &known_entries[i];
      if (known->type != type || size < known->least || size > known->most) continue;
      is_known = known->repeats || !seen[i];
      seen[i] = true;
    }
    if (!is_known) return false;
    at += size;
  }
  return at == area_size;
}

/* Whether all from `start` on is padding, as imgtool's --pad and --confirm write it: erased flash,
 * which may end in a flag and the magic of a slot's trailer. */
static bool is_padding(const hbs_image_source* source, uint64_t start) {
  static const char magic[] = "\x77\xc2\x95\xf3\x60\xd2\xef\x7f\x35\x52\x50\x0f\x2c\xb6\x79\x80";
  uint8_t bytes[4096];
  uint64_t end = source->size, flag = end;
  if (end - start >= 24 && source->read(source->context, end - 16, bytes, 16) &&
      memcmp(bytes, magic, 16) == 0) {
    flag = end - 24;
    end -= 16;
  }
  bool ones = true, zeros = true;
  for (uint64_t at = start; at < end;) {
    const size_t size = end - at < sizeof bytes ? (size_t)(end - at) : sizeof bytes;
    if (!source->read(source->context, at, bytes, size)) return false;
    for (size_t i = 0; i < size; i++, at++) {
      if (at == flag && bytes[i] == 1) continue;
      ones = ones && bytes[i] == 0xff;
      zeros = zeros && bytes[i] == 0;
    }
  }
  return ones || zeros;
}

#endif

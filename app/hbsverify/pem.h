/* Reads the PEM key that hbsign writes: a SubjectPublicKeyInfo of RFC 9802, Section 5. */
#ifndef HBSVERIFY_PEM_H
#define HBSVERIFY_PEM_H

#include <string.h>

#include "hbs/key_set.h"

#define PEM_BEGIN "-----BEGIN PUBLIC KEY-----"
#define PEM_END "-----END PUBLIC KEY-----"

typedef struct der_bytes {
  const uint8_t* data;
  size_t size;
} der_bytes;

/* Decodes the one block in `text`, in place. The result is empty if there is none, or a second. */
static der_bytes decode_pem(char* text) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const der_bytes none = {NULL, 0};
  const char* next = strstr(text, PEM_BEGIN);
  if (next == NULL || strstr(text, "-----BEGIN") != next) return none;
  next += strlen(PEM_BEGIN);
  if (strstr(next, "-----BEGIN") != NULL) return none;

  uint8_t* out = (uint8_t*)text;
  size_t size = 0;
  uint32_t pending = 0, bits = 0;
  for (; *next != '\0' && *next != '=' && *next != '-'; next++) {
    if (strchr(" \t\r\n", *next) != NULL) continue;
    const char* digit = strchr(digits, *next);
    if (digit == NULL) return none;
    pending = pending << 6 | (uint32_t)(digit - digits);
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    out[size++] = (uint8_t)(pending >> bits);
  }
  next += strspn(next, "= \t\r\n");
  return strncmp(next, PEM_END, strlen(PEM_END)) == 0 ? (der_bytes){out, size} : none;
}

/* Takes an element of fewer than 256 bytes from `in`, and gives its value; or else nothing. */
static der_bytes take_der(der_bytes* in, uint8_t tag) {
  const der_bytes none = {NULL, 0};
  if (in->size < 3 || in->data[0] != tag) return none;
  const size_t start = in->data[1] == 0x81 ? 3 : 2;
  const der_bytes value = {in->data + start, in->data[start - 1]};
  if ((start == 3) != (value.size >= 0x80) || value.size > in->size - start) return none;
  *in = (der_bytes){value.data + value.size, in->size - start - value.size};
  return value;
}

/* The key then points into `text`. */
static bool parse_pem_key(char* text, hbs_key* key) {
  static const struct {
    hbs_scheme scheme;
    const char* oid;
  } algorithms[] = {{HBS_HSS, "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x03\x11"},
                    {HBS_XMSS, "\x2b\x06\x01\x05\x05\x07\x06\x22"},
                    {HBS_XMSSMT, "\x2b\x06\x01\x05\x05\x07\x06\x23"}};
  der_bytes all = decode_pem(text);
  der_bytes info = take_der(&all, 0x30);
  der_bytes algorithm = take_der(&info, 0x30);
  const der_bytes oid = take_der(&algorithm, 0x06);
  const der_bytes bits = take_der(&info, 0x03);
  if (all.size + info.size + algorithm.size != 0 || bits.size == 0 || bits.data[0] != 0)
    return false;
  for (size_t i = 0; i < sizeof algorithms / sizeof algorithms[0]; i++) {
    const char* known = algorithms[i].oid;
    if (oid.size == strlen(known) && memcmp(oid.data, known, oid.size) == 0) {
      *key = (hbs_key){algorithms[i].scheme, bits.data + 1, bits.size - 1};
      return true;
    }
  }
  return false;
}

#endif

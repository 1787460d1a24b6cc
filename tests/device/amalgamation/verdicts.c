/* Reads vectors, each a scheme's byte and then a key, a message and a signature behind their
 * big-endian sizes, and prints 1 or 0 for each. */
#include <stdio.h>
#include <stdlib.h>

#include "hbs_verify.h"

static uint8_t* read_field(size_t* size) {
  *size = 0;
  for (int i = 0; i < 4; i++) *size = *size << 8 | (size_t)getchar();
  uint8_t* bytes = malloc(*size + 1);
  if (bytes == NULL || fread(bytes, 1, *size, stdin) != *size) exit(2);
  return bytes;
}

int main(void) {
  for (int scheme; (scheme = getchar()) != EOF;) {
    uint8_t* fields[3];
    size_t sizes[3];
    for (int i = 0; i < 3; i++) fields[i] = read_field(&sizes[i]);
    const hbs_key key = {(hbs_scheme)scheme, fields[0], sizes[0]};
    const hbs_verdict verdict = hbs_verify(&key, fields[1], sizes[1], fields[2], sizes[2], NULL);
    putchar(verdict.status == HBS_VALID ? '1' : '0');
    for (int i = 0; i < 3; i++) free(fields[i]);
  }
  return 0;
}

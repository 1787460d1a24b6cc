/* Verifies the vectors that QEMU has loaded into memory, and prints each status. */
#include "board.h"
#include "hbs/verify.h"

#ifndef VECTORS_AT
#define VECTORS_AT 0x21000000 /* The PSRAM of mps2-an386. */
#endif

typedef struct field {
  const uint8_t* data;
  size_t size;
} field;

/* As tests/device/board.py packs it. The table ends with a scheme of 0. */
typedef struct vector {
  uint32_t scheme;
  field key;
  field message;
  field signature;
} vector;

int main(void) {
  for (const vector* v = (const vector*)VECTORS_AT; v->scheme != 0; v++) {
    const hbs_key key = {(hbs_scheme)v->scheme, v->key.data, v->key.size};
    const hbs_verdict verdict = hbs_verify(&key, v->message.data, v->message.size,
                                           v->signature.data, v->signature.size, NULL);
    board_print_hex(verdict.status);
    board_print("\n");
  }
  return 0;
}

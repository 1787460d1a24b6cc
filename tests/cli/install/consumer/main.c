/* consumer KEY MESSAGE SIGNATURE: exits with 0 only if the HSS signature is valid. */
#include <hbs/verify.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct file {
  uint8_t data[16384];
  size_t size;
} file;

static void load(file* into, const char* path) {
  FILE* stream = fopen(path, "rb");
  if (!stream) exit(2);
  into->size = fread(into->data, 1, sizeof into->data, stream);
  fclose(stream);
}

int main(int argc, char** argv) {
  static file raw_key, message, signature;
  if (argc != 4) return 2;
  load(&raw_key, argv[1]);
  load(&message, argv[2]);
  load(&signature, argv[3]);

  const hbs_key key = {HBS_HSS, raw_key.data, raw_key.size};
  const hbs_verdict verdict =
      hbs_verify(&key, message.data, message.size, signature.data, signature.size, NULL);
  return verdict.status == HBS_VALID ? 0 : 1;
}

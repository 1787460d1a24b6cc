/* hbsverify: a customer's check of a download, in C99 alone. See docs/checking-a-download.md. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "pem.h"
#include "unsigned_parts.h"

enum { EXIT_VALID, EXIT_NOT_VALID, EXIT_TROUBLE }; /* As hbsign's. */

static const char usage[] =
    "usage: hbsverify KEY FILE [SIGNATURE]\n"
    "Checks FILE under the PEM public key in KEY. The signature is SIGNATURE, or else FILE.sig;\n"
    "if there is no such file, FILE must be a signed image.\n"
    "Exits with 0 if it is valid, 1 if it is not, and 2 if it could not be checked.\n";

static uint8_t signature_bytes[128 << 10]; /* More than the longest signature. */
static uint8_t piece[64 << 10];

static int complain(int code, const char* name, const char* problem) {
  fprintf(stderr, "hbsverify: %s: %s\n", name, problem);
  return code;
}

static FILE* open_or_exit(const char* name) {
  FILE* file = fopen(name, "rb");
  if (file == NULL) exit(complain(EXIT_TROUBLE, name, strerror(errno)));
  return file;
}

/* Gives fewer than `size` bytes only at the end of the file. */
static size_t read_or_exit(FILE* file, const char* name, void* out, size_t size) {
  const size_t got = fread(out, 1, size, file);
  if (ferror(file)) exit(complain(EXIT_TROUBLE, name, "cannot be read"));
  return got;
}

static hbs_key read_key(const char* name) {
  static char text[16 << 10];
  hbs_key key;
  hbs_key_info info;
  FILE* file = open_or_exit(name);
  const size_t size = read_or_exit(file, name, text, sizeof text - 1);
  if (!feof(file) || strlen(text) != size || !parse_pem_key(text, &key) ||
      hbs_key_parse(&key, NULL, &info) != HBS_READY) {
    exit(complain(EXIT_TROUBLE, name, "is not one PEM public key of a standard HSS or XMSS set"));
  }
  fclose(file);
  return key;
}

static int check_raw(const hbs_key* key, const char* name, FILE* file, size_t signature_size) {
  hbs_verifier verifier;
  hbs_verify_init(&verifier, key, signature_bytes, signature_size, NULL);
  for (size_t size; (size = read_or_exit(file, name, piece, sizeof piece)) != 0;) {
    hbs_verify_update(&verifier, piece, size);
  }
  if (hbs_verify_check(&verifier).status != HBS_VALID) {
    return complain(EXIT_NOT_VALID, name, "NOT VALID: it was changed, or this key did not sign it");
  }
  printf("%s: valid\n", name);
  return EXIT_VALID;
}

static bool read_image(void* file, uint64_t offset, uint8_t* out, size_t size) {
  return fseek(file, (long)offset, SEEK_SET) == 0 && fread(out, 1, size, file) == size;
}

static bool has_only_harmless_unsigned_parts(const hbs_image_source* source,
                                             size_t signature_size) {
  hbs_image_info info;
  hbs_image_trailer trailer;
  if (hbs_image_parse(source, &info, &trailer) != HBS_READY) return false;
  const size_t size = (size_t)(trailer.end - info.signed_size); /* It fits 16 bits. */
  return size <= 2 * signature_size + ROOM_FOR_OTHERS &&
         read_image(source->context, info.signed_size, piece, size) &&
         has_only_known_entries(piece, size) && is_padding(source, trailer.end);
}

static int check_image(const hbs_key* key, const char* name, FILE* file) {
  read_or_exit(file, name, piece, 1); /* A folder opens, and may even claim a size. */
  const long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (size < 0) return complain(EXIT_TROUBLE, name, "is a pipe, or too large for this system");

  /* An HSS key of one level also signs in its bare form, without that count. */
  const hbs_key keys[] = {*key, {HBS_LMS, key->data + 4, key->size - 4}};
  const hbs_key_set set = {keys, key->scheme == HBS_HSS && key->data[3] == 1 ? 2 : 1, 0};
  const hbs_image_request request = {.source = {read_image, file, (uint64_t)size},
                                     .format = HBS_FORMAT_IMAGE,
                                     .signature = {signature_bytes, sizeof signature_bytes},
                                     .chunk = {piece, sizeof piece}};
  hbs_verifier verifier;
  hbs_image_info info;
  hbs_image_signer signer;
  const hbs_status status = hbs_image_verify_keys(&verifier, &request, &set, &info, &signer).status;
  if (status == HBS_READ_FAILED) return complain(EXIT_TROUBLE, name, "cannot be read");
  if (status == HBS_MALFORMED) {
    return complain(EXIT_NOT_VALID, name,
                    "NOT VALID: it is no whole binary image, and no .sig file lies beside it");
  }
  if (status != HBS_VALID) {
    return complain(EXIT_NOT_VALID, name, "NOT VALID: it was changed, or this key did not sign it");
  }
  if (!has_only_harmless_unsigned_parts(&request.source, verifier.inputs.signature_size)) {
    return complain(EXIT_NOT_VALID, name, "NOT VALID: unsigned data was added to the image");
  }
  printf("%s: valid image, version %u.%u.%u+%lu\n", name, (unsigned)info.version.major,
         (unsigned)info.version.minor, (unsigned)info.version.revision,
         (unsigned long)info.version.build);
  return EXIT_VALID;
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "--help") == 0)
    return fputs(usage, stdout) == EOF ? EXIT_TROUBLE : 0;
  if (argc != 3 && argc != 4) {
    fputs(usage, stderr);
    return EXIT_TROUBLE;
  }
  const hbs_key key = read_key(argv[1]);
  FILE* file = open_or_exit(argv[2]);

  static char beside[FILENAME_MAX + sizeof ".sig"];
  snprintf(beside, sizeof beside, "%.*s.sig", FILENAME_MAX, argv[2]);
  const char* signature_name = argc == 4 ? argv[3] : beside;
  FILE* signature = argc == 4 ? open_or_exit(signature_name) : fopen(signature_name, "rb");
  if (signature == NULL) return check_image(&key, argv[2], file);
  const size_t size =
      read_or_exit(signature, signature_name, signature_bytes, sizeof signature_bytes);
  return check_raw(&key, argv[2], file, size);
}

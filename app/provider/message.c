/* A message that has come in pieces. libcrypto copies a verification just to finish it, so copies
 * share the bytes until one of them adds more. */
#include <openssl/crypto.h>
#include <string.h>

#include "parts.h"

/* Returns the new count, or -1 if the lock fails. */
static int add_users(hbs_message* message, int change) {
  int users = 0;
  return CRYPTO_atomic_add(&message->users, change, &users, message->lock) == 1 ? users : -1;
}

hbs_message* hbs_message_new(void) {
  hbs_message* message = OPENSSL_zalloc(sizeof *message);
  if (message == NULL) return NULL;
  message->users = 1;
  message->lock = CRYPTO_THREAD_lock_new();
  if (message->lock != NULL) return message;
  OPENSSL_free(message);
  return NULL;
}

hbs_message* hbs_message_share(hbs_message* message) {
  return message != NULL && add_users(message, 1) > 0 ? message : NULL;
}

void hbs_message_free(hbs_message* message) {
  if (message == NULL || add_users(message, -1) != 0) return;
  CRYPTO_THREAD_lock_free(message->lock);
  OPENSSL_free(message->bytes);
  OPENSSL_free(message);
}

/* For a message with one user. */
static bool append(hbs_message* message, const uint8_t* piece, size_t size) {
  if (size > SIZE_MAX / 2 - message->size) return false;
  const size_t total = message->size + size;
  if (total > message->room) {
    const size_t room = total + total / 3;
    uint8_t* grown = OPENSSL_realloc(message->bytes, room);
    if (grown == NULL) return false;
    message->bytes = grown;
    message->room = room;
  }
  memcpy(message->bytes + message->size, piece, size);
  message->size = total;
  return true;
}

hbs_message* hbs_message_extend(hbs_message* message, const uint8_t* piece, size_t size) {
  if (message == NULL || size == 0) return message;
  if (add_users(message, 0) != 1) {
    hbs_message* copy = hbs_message_extend(hbs_message_new(), message->bytes, message->size);
    hbs_message_free(message);
    message = copy;
  }
  if (message != NULL && append(message, piece, size)) return message;
  hbs_message_free(message);
  return NULL;
}

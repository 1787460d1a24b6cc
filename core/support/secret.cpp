#include "core/support/secret.hpp"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <unistd.h>

#include "core/support/error.hpp"

namespace hbsign {

void wipe(void* memory, std::size_t size) { OPENSSL_cleanse(memory, size); }

Secret random_secret(std::size_t size) {
  Secret secret(size);
  if (RAND_priv_bytes_ex(nullptr, secret.data(), size, 256) != 1) {
    throw Error{Failure::retry, "the random number generator failed",
                "check the system's entropy source and OpenSSL configuration"};
  }
  return secret;
}

Bytes random_bytes(std::size_t size) { return to_bytes(random_secret(size)); }

std::string unique_name() {
  Bytes bytes(12);
  return to_hex(getentropy(bytes.data(), bytes.size()) == 0 ? bytes : random_bytes(bytes.size()));
}

}  // namespace hbsign

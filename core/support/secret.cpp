#include "core/support/secret.hpp"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "core/support/error.hpp"

namespace hbsign {

void wipe(void* memory, std::size_t size) { OPENSSL_cleanse(memory, size); }

// The sanitizer cannot see into that heap: it would miss overruns there, and report false leaks.
void lock_memory_for_secrets() {
#ifndef __SANITIZE_ADDRESS__
  constexpr rlim_t least = 64 << 10;  // What every Linux lets a process lock.
  constexpr rlim_t most = 512 << 10;  // Enough for the secrets of 3,000 keys.
  rlimit allowed{};
  getrlimit(RLIMIT_MEMLOCK, &allowed);
  CRYPTO_secure_malloc_init(std::bit_floor(std::clamp(allowed.rlim_cur, least, most)), 32);
#endif
}

void* allocate_secret(std::size_t size) {
  constexpr std::size_t largest_key = 256;
  constexpr std::size_t largest_file = 16 << 10;
  void* memory = size <= largest_file ? OPENSSL_secure_malloc(size) : nullptr;
  if (memory == nullptr && size > largest_key) memory = OPENSSL_malloc(size);
  if (memory == nullptr) throw std::bad_alloc{};
  return memory;
}

void free_secret(void* memory, std::size_t size) { OPENSSL_secure_clear_free(memory, size); }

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

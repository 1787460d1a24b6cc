// Bytes that stay out of swap and are wiped when their memory is given back, and fresh random ones.
#pragma once

#include <memory>

#include "core/support/bytes.hpp"

namespace hbsign {

void wipe(void* memory, std::size_t size);

// Sets up libcrypto's secure heap, which is locked against swap. A program calls this first of all.
void lock_memory_for_secrets();

// Seeds and keys always come from that heap. A file's buffer does unless it is large, or that is
// full.
void* allocate_secret(std::size_t size);
void free_secret(void* memory, std::size_t size);

template <typename T>
struct SecretAllocator {
  using value_type = T;
  SecretAllocator() = default;
  template <typename U>
  explicit SecretAllocator(const SecretAllocator<U>&) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_secret(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_secret(memory, count * sizeof(T)); }
  bool operator==(const SecretAllocator&) const = default;
};

using Secret = std::vector<std::uint8_t, SecretAllocator<std::uint8_t>>;

// From libcrypto's generator; they throw Error if it fails.
Secret random_secret(std::size_t size);
Bytes random_bytes(std::size_t size);

// 24 hexadecimal digits for a name that need only be unique. They come straight from the kernel:
// starting libcrypto's generator would cost a signing process more than its signature does.
std::string unique_name();

}  // namespace hbsign

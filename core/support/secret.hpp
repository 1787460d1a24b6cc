// Bytes that are wiped when their memory is given back, and fresh random ones.
#pragma once

#include <memory>

#include "core/support/bytes.hpp"

namespace hbsign {

void wipe(void* memory, std::size_t size);

template <typename T>
struct WipingAllocator {
  using value_type = T;
  WipingAllocator() = default;
  template <typename U>
  explicit WipingAllocator(const WipingAllocator<U>&) {}

  T* allocate(std::size_t count) { return std::allocator<T>{}.allocate(count); }
  void deallocate(T* memory, std::size_t count) {
    wipe(memory, count * sizeof(T));
    std::allocator<T>{}.deallocate(memory, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};

using Secret = std::vector<std::uint8_t, WipingAllocator<std::uint8_t>>;

// From libcrypto's generator; they throw Error if it fails.
Secret random_secret(std::size_t size);
Bytes random_bytes(std::size_t size);

// 24 hexadecimal digits for a name that need only be unique. They come straight from the kernel:
// starting libcrypto's generator would cost a signing process more than its signature does.
std::string unique_name();

}  // namespace hbsign

// Between hbsign and its CUDA module, hbsign-cuda.so: plain data and one exported symbol.
// The two are built together, and `version` keeps a stale module from being used.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hbsign::kernels::cuda {

inline constexpr std::uint32_t module_version = 1;
inline constexpr const char* module_symbol = "hbsign_cuda_module";

// All words are SHA-256's: four bytes, read big-endian.

struct SearchTask {
  std::uint32_t state[8];
  // The counter's last byte lies in the second block, and its bytes are zero. The first block
  // counts only if the counter starts there.
  std::uint32_t head[32];
  std::uint32_t last_byte;  // Its offset in the second block.
  std::uint32_t n;
  std::uint32_t digit_bits;
  std::uint32_t tail_blocks;
  const std::uint32_t* tail;  // K[t] + W[t] for each round of each later block.
  std::uint64_t first;
  std::uint64_t count;  // At most longest_search.
};

// A winner is chain steps * 2^48 + (counter - first), so that the least number wins.
inline constexpr unsigned steps_shift = 48;
inline constexpr std::uint64_t longest_search = std::uint64_t{1} << 40;

struct LeafTask {
  std::uint32_t is_xmss;
  std::uint32_t n;
  std::uint32_t digit_bits;
  std::uint32_t height;
  std::uint32_t public_seed[8];
  std::uint32_t address[3];  // The first words of an XMSS address: layer and tree.
  std::uint32_t first;
  std::uint32_t count;
};

// Each call returns null, or the CUDA runtime's description of what failed.
struct Module {
  std::uint32_t version;
  const char* (*count_devices)(int* count);
  const char* (*search)(int device, const SearchTask* task, std::uint64_t* winner);
  // The seed and the output are n bytes, and n bytes a leaf.
  const char* (*leaves)(int device, const LeafTask* task, const std::uint8_t* secret_seed,
                        std::uint8_t* out);
};

}  // namespace hbsign::kernels::cuda

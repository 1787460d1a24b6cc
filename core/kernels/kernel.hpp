// The one interface to the fast paths: many hashes side by side, on a CPU core or a GPU.
//
// Every call runs on the calling thread, keeps no state and may run beside any other. A call
// that returns false or nothing has declined and left its output alone: the caller then does the
// work some other way. Arguments that break a stated contract throw std::invalid_argument.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/support/bytes.hpp"

namespace hbsign::kernels {

enum class TreeKind : std::uint8_t { lms, xmss };
enum class Hash : std::uint8_t { sha256, sha512, shake128, shake256 };

// The hash function and Winternitz parameter of a parameter set.
struct OtsParams {
  Hash hash = Hash::sha256;
  unsigned n = 32;          // Bytes in a hash value: 24, 32 or 64.
  unsigned digit_bits = 4;  // 1, 2, 4 or 8: w of RFC 8554, lg(w) of RFC 8391.
};

// One Merkle tree. The views are borrowed for the length of a call.
struct TreeView {
  TreeKind scheme = TreeKind::lms;
  OtsParams ots;
  unsigned height = 0;
  ByteView public_seed;       // LMS: I, 16 bytes. XMSS: PUB_SEED, n bytes.
  ByteView secret_seed;       // SEED or SK_SEED, n bytes. Only leaves() and chains() read it.
  std::uint32_t layer = 0;    // XMSS^MT only: the layer address,
  std::uint64_t address = 0;  // and the tree address (RFC 8391, Section 2.5).
};

// A hash that has absorbed a whole number of blocks. Midstate (midstate.hpp) makes one.
struct HashState {
  // SHA-2: the eight chaining words, big-endian. SHAKE: the 200 bytes of FIPS 202, Section 3.1.2.
  Bytes words;
  std::uint64_t absorbed = 0;  // In bytes.
};

inline constexpr std::size_t counter_size = 8;

// The digest of a trial is that of: whatever `midstate` absorbed, then `remaining` with the
// counter, big-endian, in place of the 8 bytes at `counter_offset`. It holds no secret.
struct SearchInput {
  OtsParams ots;
  HashState midstate;
  Bytes remaining;  // Of any length; each block from the counter's on costs a compression a trial.
  std::size_t counter_offset = 0;
};

// Counters first to first + count - 1, which must not wrap. Not empty.
struct CounterRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// Ordered so that the least one wins: fewest chain steps, then lowest counter.
struct Trial {
  std::uint32_t chain_steps = 0;  // Left to the verifier, checksum chains included.
  std::uint64_t counter = 0;

  friend auto operator<=>(const Trial&, const Trial&) = default;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual std::string_view name() const = 0;

  // Writes out.size() / n consecutive leaf nodes, starting with leaf `first`: T[2^h + q] of
  // RFC 8554, Section 5.3, or the L-tree root of RFC 8391, Section 4.1.5. Any count works; a CPU
  // is fastest with multiples of 32, a GPU with 2^16 or more.
  [[nodiscard]] virtual bool leaves(const TreeView& tree, std::uint32_t first,
                                    std::span<std::uint8_t> out) const = 0;

  // Writes out.size() / n consecutive nodes at `height` (1 is just above the leaves), starting
  // with the one that is `first` from the left in its row, from twice as many `children`.
  // `out` may start where `children` does, and must not overlap it otherwise.
  [[nodiscard]] virtual bool parents(const TreeView& tree, unsigned height, std::uint32_t first,
                                     ByteView children, std::span<std::uint8_t> out) const = 0;

  // Signs with the one-time key of `leaf`: derives the secret start of each chain i and writes
  // its value after digits[i] steps. `digits` includes the checksum's; `out` has n bytes for each.
  [[nodiscard]] virtual bool chains(const TreeView& tree, std::uint32_t leaf, ByteView digits,
                                    std::span<std::uint8_t> out) const = 0;

  // The verifier's half: takes value i from position digits[i] to the end of its chain, in place.
  [[nodiscard]] virtual bool finish_chains(const TreeView& /*tree*/, std::uint32_t /*leaf*/,
                                           ByteView /*digits*/,
                                           std::span<std::uint8_t> /*values*/) const {
    return false;
  }

  // The best trial in `range`. A CPU kernel never declines this call. Setting up costs a few
  // microseconds on a CPU; a GPU wants ranges of 2^30 or more.
  [[nodiscard]] virtual std::optional<Trial> search(const SearchInput& job,
                                                    CounterRange range) const = 0;
};

// The kernels that this CPU can run, as a rule fastest first. The last is "portable".
std::span<const Kernel* const> cpu_kernels();

// The fastest of those for each job, or the one that $HBSIGN_KERNEL names. Throws Error if it names
// none of them.
const Kernel& best_kernel();

// One kernel for each visible GPU. They take leaves() and search() for the SHA-256 sets, decline
// all else, recheck each winner and a sample of the leaves on the CPU, and throw Error if the card
// fails or is wrong. Give each a thread of its own. leaves() sends the secret seed to the card.
// Throws Error, with the remedy, if there is no CUDA module, driver or GPU, or if a card fails a
// small search and a leaf.
std::span<const Kernel* const> cuda_kernels();

}  // namespace hbsign::kernels

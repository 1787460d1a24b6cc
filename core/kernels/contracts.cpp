#include "core/kernels/contracts.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/kernels/lanes/winternitz.hpp"

namespace hbsign::kernels {

void require(bool condition, const char* complaint) {
  if (!condition) throw std::invalid_argument{complaint};
}

bool is_standard(const OtsParams& ots) {
  const unsigned n = ots.n, bits = ots.digit_bits;
  if (bits != 1 && bits != 2 && bits != 4 && bits != 8) return false;
  switch (ots.hash) {
    case Hash::sha256:
      return n == 24 || n == 32;
    case Hash::sha512:
      return n == 64;
    case Hash::shake128:
      return n == 32;
    case Hash::shake256:
      return n == 24 || n == 32 || n == 64;
  }
  return false;
}

bool is_standard(const TreeView& tree) {
  const OtsParams& ots = tree.ots;
  if (!is_standard(ots) || tree.height > 25) return false;
  if (tree.scheme == TreeKind::xmss) return ots.digit_bits == 4;
  return ots.hash != Hash::shake128 && ots.n != 64;
}

unsigned checked_row(const TreeView& tree, Seeds seeds, unsigned height, std::uint32_t first,
                     std::size_t out_size) {
  const unsigned n = tree.ots.n;
  require(tree.public_seed.size() == (tree.scheme == TreeKind::lms ? 16 : n),
          "the public seed has the wrong size");
  require(seeds == Seeds::public_only || tree.secret_seed.size() == n,
          "the secret seed has the wrong size");
  require(out_size % n == 0, "the output is not a whole number of nodes");
  require(height <= tree.height && first + out_size / n <= std::size_t{1} << (tree.height - height),
          "the nodes lie outside the tree");
  return static_cast<unsigned>(out_size / n);
}

void check_chains(const TreeView& tree, Seeds seeds, std::uint32_t leaf, ByteView digits,
                  std::size_t values_size) {
  const Winternitz winternitz{tree.ots.n, tree.ots.digit_bits};
  checked_row(tree, seeds, 0, leaf, tree.ots.n);
  require(digits.size() == winternitz.chains && values_size == digits.size() * tree.ots.n,
          "there must be one digit and one value for each chain");
  require(std::ranges::max(digits) <= winternitz.last_digit, "a digit lies beyond its chain");
}

void check_range(CounterRange range) {
  require(range.count != 0, "the range of counters is empty");
  require(range.count - 1 <= ~range.first, "the range of counters wraps");
}

}  // namespace hbsign::kernels

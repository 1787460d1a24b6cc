#include "core/kernels/cpu_kernel.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "core/kernels/blocks.hpp"
#include "core/kernels/contracts.hpp"
#include "core/kernels/midstate.hpp"
#include "core/kernels/search_plan.hpp"

namespace hbsign::kernels {
namespace {

// Overwrites the frames that a routine has just left, and so every copy that the compiler made of
// a secret. The deepest routine of each kind takes under half of its size below; a test looks for
// leftovers.
constexpr std::size_t stack_of_leaves = 256 << 10, stack_of_chains = 128 << 10;

template <std::size_t Size>
[[gnu::noinline]] void wipe_stack() {
  std::uint8_t frames[Size];
  std::memset(frames, 0, sizeof frames);
  asm volatile("" : : "r"(frames) : "memory");
}

TreeView public_part(TreeView tree) {
  tree.secret_seed = {};
  return tree;
}

using ChainOrder = std::array<std::uint16_t, most_chains>;

// A radix sort, a bit at a time and with no branch. A counting sort would be slower: with few
// digit values, each count waits for the one before.
ChainOrder by_rising_digit(ByteView digits, unsigned digit_bits) {
  ChainOrder order, with_one;
  std::iota(order.begin(), order.end(), std::uint16_t{0});
  for (unsigned bit = 0; bit < digit_bits; ++bit) {
    std::size_t ones = 0;
    for (std::size_t i = 0; i < digits.size(); ++i) {
      const std::uint16_t chain = order[i];
      order[i - ones] = with_one[ones] = chain;
      ones += digits[chain] >> bit & 1U;
    }
    std::copy_n(with_one.begin(), ones, order.begin() + (digits.size() - ones));
  }
  return order;
}

}  // namespace

const Routines& CpuKernel::routines(Hash hash) const {
  if (hash == Hash::sha256) return routines_.sha256;
  if (hash == Hash::sha512) return routines_.sha512;
  return hash == Hash::shake128 ? routines_.shake128 : routines_.shake256;
}

bool CpuKernel::leaves(const TreeView& tree, std::uint32_t first,
                       std::span<std::uint8_t> out) const {
  if (!is_standard(tree)) return false;
  const unsigned count = checked_row(tree, Seeds::both, 0, first, out.size());
  routines(tree.ots.hash).leaves(tree, first, count, out.data());
  wipe_stack<stack_of_leaves>();
  return true;
}

bool CpuKernel::parents(const TreeView& tree, unsigned height, std::uint32_t first,
                        ByteView children, std::span<std::uint8_t> out) const {
  if (!is_standard(tree)) return false;
  const unsigned count = checked_row(tree, Seeds::public_only, height, first, out.size());
  require(height != 0 && children.size() == 2 * out.size(), "each parent needs two children");
  routines(tree.ots.hash).parents(tree, height, first, count, children.data(), out.data());
  return true;
}

bool CpuKernel::chains(const TreeView& tree, std::uint32_t leaf, ByteView digits,
                       std::span<std::uint8_t> out) const {
  if (!is_standard(tree)) return false;
  check_chains(tree, Seeds::both, leaf, digits, out.size());
  const auto count = static_cast<unsigned>(digits.size());
  ChainOrder order = by_rising_digit(digits, tree.ots.digit_bits);
  std::reverse(order.begin(), order.begin() + count);
  routines(tree.ots.hash).walk(tree, {leaf, digits.data(), order.data(), count, out.data()});
  wipe_stack<stack_of_chains>();
  return true;
}

bool CpuKernel::finish_chains(const TreeView& tree, std::uint32_t leaf, ByteView digits,
                              std::span<std::uint8_t> values) const {
  if (!is_standard(tree)) return false;
  check_chains(tree, Seeds::public_only, leaf, digits, values.size());
  const ChainOrder order = by_rising_digit(digits, tree.ots.digit_bits);
  const unsigned last_digit = (1U << tree.ots.digit_bits) - 1;
  const auto all = std::span{order}.first(digits.size());
  const auto finished =
      std::ranges::partition_point(all, [&](unsigned chain) { return digits[chain] < last_digit; });
  const auto count = static_cast<unsigned>(finished - all.begin());
  routines(tree.ots.hash)
      .walk(public_part(tree), {leaf, digits.data(), order.data(), count, values.data()});
  return true;
}

// Cuts the range into runs in which only the counter's last two bytes change, or its last one
// if that alone starts a block. So a counter across two blocks costs no more than one inside.
std::optional<Trial> CpuKernel::search(const SearchInput& job, CounterRange range) const {
  check_range(range);
  SearchPlan plan{job};
  const Hash hash = job.ots.hash;
  const std::size_t block_start = plan.head.size() - block_size(hash);
  const auto counter_end = static_cast<unsigned>(plan.counter_offset + counter_size - block_start);
  const unsigned low_size = std::min(counter_end, 2U);
  const std::uint64_t longest_run = std::uint64_t{1} << (8 * low_size);

  Trial best{1U << 16, 0};  // More steps than any digest leaves.
  Bytes state;
  while (range.count != 0) {
    for (std::size_t i = 0; i < counter_size; ++i) {
      plan.head[plan.counter_offset + i] = static_cast<std::uint8_t>(range.first >> (56 - 8 * i));
    }
    state = plan.state;
    if (block_start != 0) absorb_blocks(hash, state.data(), ByteView{plan.head}.first(block_start));
    const std::uint64_t count = std::min(range.count, longest_run - range.first % longest_run);
    routines(hash).search(
        {job.ots, state.data(), &plan.head[block_start], counter_end - low_size, low_size,
         plan.tail(), plan.tail_blocks, range.first, static_cast<unsigned>(count)},
        best);
    range = {range.first + count, range.count - count};
  }
  return best;
}

}  // namespace hbsign::kernels

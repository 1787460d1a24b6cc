// Two kernels of one CPU, each used for the jobs at which it is faster.
#pragma once

#include <functional>
#include <mutex>

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

// The time that a few thousand trials take.
double seconds_to_search(const Kernel& kernel, const SearchInput& job);

// Whether AVX-512 or the SHA extensions hash faster depends on the core and on the job, and no
// feature bit tells. So the first long SHA-256 job of each kind times both, on public input.
// `usual` takes all else, and every job at which `rival` is not clearly faster.
class RacedKernel final : public Kernel {
 public:
  using Stopwatch = std::function<double(const Kernel&, const SearchInput&)>;

  RacedKernel(const Kernel& usual, const Kernel& rival, Stopwatch stopwatch = seconds_to_search)
      : usual_{usual}, rival_{rival}, stopwatch_{std::move(stopwatch)} {}

  std::string_view name() const override { return usual_.name(); }
  bool leaves(const TreeView& tree, std::uint32_t first,
              std::span<std::uint8_t> out) const override;
  std::optional<Trial> search(const SearchInput& job, CounterRange range) const override;

  bool parents(const TreeView& tree, unsigned height, std::uint32_t first, ByteView children,
               std::span<std::uint8_t> out) const override {
    return usual_.parents(tree, height, first, children, out);
  }
  bool chains(const TreeView& tree, std::uint32_t leaf, ByteView digits,
              std::span<std::uint8_t> out) const override {
    return usual_.chains(tree, leaf, digits, out);
  }
  bool finish_chains(const TreeView& tree, std::uint32_t leaf, ByteView digits,
                     std::span<std::uint8_t> values) const override {
    return usual_.finish_chains(tree, leaf, digits, values);
  }

 private:
  struct Race {
    std::size_t counter_offset = 0;  // Of the search that stands for this kind of job.
    std::once_flag run = {};
    const Kernel* winner = nullptr;
  };

  const Kernel& winner(Race& race, Hash hash) const;

  const Kernel& usual_;
  const Kernel& rival_;
  Stopwatch stopwatch_;
  mutable Race whole_block_{0};    // As in a chain, hardly a round is skipped.
  mutable Race late_counter_{47};  // One block, of which many are.
  mutable Race fixed_tail_{54};    // Further blocks follow, whose schedule is constant.
};

}  // namespace hbsign::kernels

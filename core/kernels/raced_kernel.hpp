// Several kernels of one CPU, each used for the jobs at which it is fastest.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <vector>

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

// The time that a few thousand trials take.
double seconds_to_search(const Kernel& kernel, const SearchInput& job);

// Whether one stream of AVX-512, two, or the SHA extensions hash fastest depends on the core and on
// the job, and no feature bit tells. So the first long SHA-2 job of each kind times them all, on
// public input. `usual` takes all else, and every job at which no rival is clearly faster.
//
// It also depends on whether the core's other thread is busy, which changes. So a result is kept
// only for `lifetime`, and one unlucky moment cannot slow a long job or a service for good.
class RacedKernel final : public Kernel {
 public:
  using Stopwatch = std::function<double(const Kernel&, const SearchInput&)>;
  using Clock = std::chrono::steady_clock;

  // A race costs about as much as 50 leaves. The few of one signature would not repay that, but
  // a call for a batch of a key's leaves has many more behind it.
  static constexpr std::uint64_t leaves_before_race = 256, leaves_of_a_batch = 64;

  RacedKernel(const Kernel& usual, std::vector<const Kernel*> rivals,
              Stopwatch stopwatch = seconds_to_search,
              Clock::duration lifetime = std::chrono::seconds{1})
      : usual_{usual},
        rivals_{std::move(rivals)},
        stopwatch_{std::move(stopwatch)},
        lifetime_{lifetime} {}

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
    Hash hash = Hash::sha256;        // Of the search that stands for this kind of job,
    std::size_t counter_offset = 0;  // and its place for the counter.
    const Kernel* winner = nullptr;
    Clock::time_point next_run = Clock::time_point::min();
  };

  // `for_sha256` is the race that decides if `hash` is that one.
  const Kernel& winner(Hash hash, Race& for_sha256) const;
  const Kernel& run(const Race& race) const;

  const Kernel& usual_;
  std::vector<const Kernel*> rivals_;
  Stopwatch stopwatch_;
  Clock::duration lifetime_;
  mutable std::atomic<std::uint64_t> leaves_asked_ = 0;
  mutable std::mutex mutex_;                     // For the races.
  mutable Race whole_block_{Hash::sha256, 0};    // As in a chain, hardly a round is skipped.
  mutable Race late_counter_{Hash::sha256, 47};  // One block, of which many are.
  mutable Race fixed_tail_{Hash::sha256, 54};  // Further blocks follow, whose schedule is constant.
  mutable Race sha512_{Hash::sha512, 0};
};

}  // namespace hbsign::kernels

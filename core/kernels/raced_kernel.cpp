#include "core/kernels/raced_kernel.hpp"

#include <algorithm>
#include <limits>

#include "core/kernels/midstate.hpp"

namespace hbsign::kernels {

double seconds_to_search(const Kernel& kernel, const SearchInput& job) {
  const auto start = std::chrono::steady_clock::now();
  static_cast<void>(kernel.search(job, {0, 4096}));
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

const Kernel& RacedKernel::winner(Hash hash, Race& for_sha256) const {
  if (hash != Hash::sha256 && hash != Hash::sha512) return usual_;
  Race& race = hash == Hash::sha256 ? for_sha256 : sha512_;
  const std::lock_guard lock{mutex_};
  if (Clock::now() >= race.next_run) {
    race.winner = &run(race);
    race.next_run = Clock::now() + lifetime_;
  }
  return *race.winner;
}

const Kernel& RacedKernel::run(const Race& race) const {
  Midstate prefix{race.hash};
  prefix.update(Bytes(race.counter_offset));
  const SearchInput job = make_job({race.hash, race.hash == Hash::sha512 ? 64U : 32U}, prefix, {});
  // Each kernel's best turn counts, since a turn may be interrupted or find its unit asleep.
  double usual = std::numeric_limits<double>::max(), fastest = usual;
  const Kernel* best_rival = &usual_;
  for (int turn = 0; turn < 4; ++turn) {
    usual = std::min(usual, stopwatch_(usual_, job));
    for (const Kernel* rival : rivals_) {
      const double seconds = stopwatch_(*rival, job);
      if (seconds >= fastest) continue;
      fastest = seconds;
      best_rival = rival;
    }
  }
  return fastest < 0.95 * usual ? *best_rival : usual_;
}

bool RacedKernel::leaves(const TreeView& tree, std::uint32_t first,
                         std::span<std::uint8_t> out) const {
  const std::size_t count = out.size() / std::max(tree.ots.n, 1U);
  const bool few = (leaves_asked_ += count) < leaves_before_race && count < leaves_of_a_batch;
  return (few ? usual_ : winner(tree.ots.hash, whole_block_)).leaves(tree, first, out);
}

std::optional<Trial> RacedKernel::search(const SearchInput& job, CounterRange range) const {
  constexpr std::size_t block = 64, least_padding = 9;
  const std::size_t last_byte = job.counter_offset + counter_size - 1;
  Race* race = last_byte % block < block / 2 ? &whole_block_ : &late_counter_;
  if ((job.remaining.size() + least_padding - 1) / block > last_byte / block) race = &fixed_tail_;
  return winner(job.ots.hash, *race).search(job, range);
}

}  // namespace hbsign::kernels

#include "core/kernels/raced_kernel.hpp"

#include <algorithm>
#include <chrono>
#include <limits>

#include "core/kernels/midstate.hpp"

namespace hbsign::kernels {

double seconds_to_search(const Kernel& kernel, const SearchInput& job) {
  const auto start = std::chrono::steady_clock::now();
  static_cast<void>(kernel.search(job, {0, 4096}));
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

const Kernel& RacedKernel::winner(Race& race, Hash hash) const {
  if (hash != Hash::sha256) return usual_;
  std::call_once(race.run, [&] {
    Midstate prefix{Hash::sha256};
    prefix.update(Bytes(race.counter_offset));
    const SearchInput job = make_job({}, prefix, {});
    // Each side's best turn counts, since a turn may be interrupted or find its unit asleep.
    double usual = std::numeric_limits<double>::max(), rival = usual;
    for (int turn = 0; turn < 4; ++turn) {
      usual = std::min(usual, stopwatch_(usual_, job));
      rival = std::min(rival, stopwatch_(rival_, job));
    }
    race.winner = rival < 0.95 * usual ? &rival_ : &usual_;
  });
  return *race.winner;
}

bool RacedKernel::leaves(const TreeView& tree, std::uint32_t first,
                         std::span<std::uint8_t> out) const {
  return winner(whole_block_, tree.ots.hash).leaves(tree, first, out);
}

std::optional<Trial> RacedKernel::search(const SearchInput& job, CounterRange range) const {
  constexpr std::size_t block = 64, least_padding = 9;
  const std::size_t last_byte = job.counter_offset + counter_size - 1;
  Race* race = last_byte % block < block / 2 ? &whole_block_ : &late_counter_;
  if ((job.remaining.size() + least_padding - 1) / block > last_byte / block) race = &fixed_tail_;
  return winner(*race, job.ots.hash).search(job, range);
}

}  // namespace hbsign::kernels

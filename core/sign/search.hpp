// The counter search of Bos et al. It holds no secret.
#pragma once

#include <chrono>
#include <optional>

#include "core/sign/resources.hpp"
#include "core/support/message.hpp"
#include "core/support/sha256.hpp"

namespace hbsign::sign {

// A hash midstate, the remaining bytes, the counter's offset in them, and the counters to try.
class SearchJob {
 public:
  std::uint64_t begin() const;
  std::uint64_t end() const;  // One past the last counter.

  Bytes serialize() const;  // Stable between releases and machines.
  Sha256Digest id() const;  // Of serialize().

  // One trial, on the verifier's own code.
  Bytes digest(Counter counter) const;
  std::uint32_t chain_steps(Counter counter) const;
};

// Every counter from the job's begin() to just before `next` has been tried.
struct SearchProgress {
  std::uint64_t next;
  Counter best;
  std::uint32_t chain_steps;
};

struct SearchControl {
  std::optional<SearchProgress> resume_from;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::function<void(const SearchProgress&)> checkpoint;  // Every few seconds, on this thread.
};

// Tries at least one counter, and goes on to the job's end, the deadline or a requested stop.
// The best has the fewest chain steps, then the lowest counter, and has been rechecked.
SearchProgress search(const SearchJob& job, const SearchControl& control,
                      const Resources& resources);

}  // namespace hbsign::sign

// The counter search of Bos et al. It holds no secret.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/sign/resources.hpp"
#include "core/support/message.hpp"
#include "core/support/sha256.hpp"
#include "hbs/params.h"

namespace hbsign::sign {

// A hash midstate, the remaining bytes, the counter's offset in them, and the counters to try.
class SearchJob {
 public:
  struct Fields {
    std::string hash;          // "sha256", or another name from hashes.hpp.
    unsigned digest_size = 0;  // n.
    unsigned digit_bits = 0;
    Bytes state;                 // As kernels::HashState::words.
    std::uint64_t absorbed = 0;  // The bytes behind `state`: whole blocks.
    Bytes remaining;             // With 8 zero bytes where the counter goes.
    std::size_t counter_offset = 0;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;  // One past the last counter.
  };

  // Every trial hashes all the remaining bytes.
  static constexpr std::size_t max_remaining = 1 << 17;

  // Throws Error unless `fields` are well formed and hold at least one counter.
  explicit SearchJob(Fields fields);

  // Counters 0 to `trials` - 1, between the bytes that `before` yields and `after`.
  static SearchJob between(const hbs_params& params, const std::function<void(const Sink&)>& before,
                           ByteView after, std::uint64_t trials);

  const Fields& fields() const { return fields_; }
  std::uint64_t begin() const { return fields_.begin; }
  std::uint64_t end() const { return fields_.end; }

  // Part `number`, from 0, of `count` nearly equal ones. Nothing if it holds no counter.
  std::optional<SearchJob> shard(std::uint64_t number, std::uint64_t count) const;

  Bytes serialize() const;  // Stable between releases and machines.
  Sha256Digest id() const;  // Of serialize().

  // One trial, on the verifier's own code.
  Bytes digest(Counter counter) const;
  std::uint32_t chain_steps(Counter counter) const;

 private:
  Fields fields_;
  hbs_params params_{};  // Only its hash and its Winternitz parameters.
  hbs_hash_state midstate_{};
};

// Every counter from the job's begin() to just before `next` has been tried.
struct SearchProgress {
  std::uint64_t next;
  Counter best;
  std::uint32_t chain_steps;

  bool operator==(const SearchProgress&) const = default;
};

struct SearchControl {
  std::optional<SearchProgress> resume_from;  // Ignored if it does not fit the job.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::function<void(const SearchProgress&)> checkpoint;  // On the calling thread,
  std::chrono::milliseconds checkpoint_interval{2000};    // this often.
};

// Tries at least one counter, and goes on to the job's end, the deadline or a requested stop.
// The best has the fewest chain steps, then the lowest counter, and has been rechecked.
SearchProgress search(const SearchJob& job, const SearchControl& control,
                      const Resources& resources);

}  // namespace hbsign::sign

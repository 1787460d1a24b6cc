// What a run of log entries does to a range, if hbsign could have written them.
#pragma once

#include "state/log/log_entry.hpp"

namespace hbsign::state {

struct Replay {
  Bytes head;
  std::uint64_t next_index;
  std::uint64_t end_index;

  bool chained = true;    // Every entry named the one before.
  bool lawful = true;     // Every entry took only indices that were left, and gave none back.
  bool resealed = false;  // Some entry may have given the key another seal.

  // For a whole log, whose first entry says what the range is.
  static Replay from_start() { return {{}, 0, 0}; }
  static Replay before(const LogEntry& first) {
    return {first.previous, first.index, first.index + first.count};
  }

  void apply(const LogEntry& entry);

  // The same without `head` and `chained`, for a reader that has followed the chain itself.
  void apply_to_range(const LogEntry& entry);
};

}  // namespace hbsign::state

// What one range's whole log says of its indices, wherever that log comes from. It forgets each
// index that has signed, so that it does not grow with the log.
#pragma once

#include <map>
#include <optional>

#include "state/log/replay.hpp"

namespace hbsign::state {

struct History {
  // The evidence of an index's `reserve`, `bind` and `sign` entries.
  struct Steps {
    Bytes request;
    Bytes digest = {};
    Bytes signature_sha256 = {};

    bool operator==(const Steps&) const = default;
  };

  Replay range = Replay::from_start();
  std::uint64_t first_index = 0;
  std::uint64_t void_below = 0;
  std::map<std::uint64_t, Steps> reserved;  // And not signed.
  std::uint64_t entries = 0;
  std::uint64_t gaps = 0;  // Recoveries before which entries may have been lost.

  // Throws Error (unsafe) if the entry could not have followed those before it. If it records a
  // signature, this gives the steps of its index.
  std::optional<Steps> add(const LogEntry& entry);

  // Whether the range could still sign with the index.
  bool is_open(std::uint64_t index) const;

 private:
  Bytes before_skip_;  // The head before the last entry, if that was a skip.
};

}  // namespace hbsign::state

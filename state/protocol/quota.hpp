// The rule of quotas: a grant has at most so many indices reserved in any 24 hours.
// recent_log.cpp feeds it from the log, and deals with wrong clocks and with retries.
#pragma once

#include <map>

#include "state/protocol/gate.hpp"

namespace hbsign::state {

inline constexpr std::uint64_t day_us = std::chrono::hours{24} / std::chrono::microseconds{1};

// The indices that were reserved for one grant, by its `admit` entries.
class Usage {
 public:
  // A charge counts within a day of its own time. Whatever that time, it is no older than the
  // charge before it, so it counts within a day of that one's too.
  void add(std::uint64_t indices, std::uint64_t time_us, std::uint64_t previous_us);

  std::uint64_t at(std::uint64_t now_us);  // That time never goes back.
  std::uint64_t total() const { return total_; }

 private:
  std::map<std::uint64_t, std::int64_t> changes_;  // Of `counted_`, at times yet to come.
  std::int64_t counted_ = 0;
  std::uint64_t total_ = 0;
};

// The indices that this try is charged for. Throws Error if the quota has no room for them.
std::uint64_t check_quota(RecentLog& recent, const Admission& admission, const GrantLimits& limits);

}  // namespace hbsign::state

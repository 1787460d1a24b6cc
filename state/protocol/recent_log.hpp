// What the authentic entries of the last days say about quotas and approvals.
#pragma once

#include <deque>
#include <mutex>

#include "state/protocol/gate.hpp"

namespace hbsign::state {

// An `admit` entry: indices that were reserved for a grant.
struct Charge {
  std::uint64_t time_us;
  std::uint64_t previous_us;  // The time of the charge before it.
  std::string grant;
  std::uint64_t indices;
  std::string request_id;
  Bytes fingerprint;
};

class RecentLog {
 public:
  // Reads only what is new since the last call, unless that is no longer the same log. The members
  // are yours for as long as you hold the result.
  [[nodiscard]] std::unique_lock<std::mutex> catch_up(const Journal& journal);

  std::uint64_t now_us = 0;
  std::deque<Charge> charges;  // Oldest first.
  std::deque<ApprovalRequest> requests;

  bool is_open(const ApprovalRequest& request) const {
    return request.admitted || now_us < request.expires_us;
  }

  bool is_of_last_day(const Charge& charge) const;

  std::optional<ApprovalRequest> copy_of(const std::string& id);  // It takes the lock itself.

 private:
  bool is_within(std::chrono::microseconds span, std::uint64_t time_us) const;
  void absorb(const LogEntry& entry);

  std::mutex mutex_;
  Bytes head_;
  std::uint64_t earliest_us_ = UINT64_MAX;  // Of all entries that were read.
  std::uint64_t last_charge_us_ = 0;
};

}  // namespace hbsign::state

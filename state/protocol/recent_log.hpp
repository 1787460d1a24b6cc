// What the authentic entries of the last days say about quotas and approvals. It is asked under the
// key's lock for every call, so no answer takes longer as the calls add up.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "state/protocol/quota.hpp"

namespace hbsign::state {

class RecentLog {
 public:
  // Reads only what is new since the last call, unless that is no longer the same log. The members
  // are yours for as long as you hold the result.
  [[nodiscard]] std::unique_lock<std::mutex> catch_up(const Journal& journal);

  std::uint64_t now_us = 0;
  std::list<ApprovalRequest> requests;  // Oldest first.

  bool is_open(const ApprovalRequest& request) const;
  const ApprovalRequest* open_request(const std::string& id) const;  // Null if there is none.
  const ApprovalRequest* open_request(const Order& order) const;

  std::uint64_t used_in_last_day(const std::string& grant);
  bool was_charged(const std::string& grant, const Order& order) const;

  std::optional<ApprovalRequest> copy_of(const std::string& id);  // It takes the lock itself.

 private:
  bool is_within(std::chrono::microseconds span, std::uint64_t time_us) const;
  void absorb(const LogEntry& entry);
  void forget_old();

  std::mutex mutex_;
  Bytes head_;
  std::uint64_t earliest_us_ = UINT64_MAX;  // Of all entries that were read.
  std::uint64_t last_charge_us_ = 0;
  std::uint64_t last_forgotten_us_ = 0;

  std::map<std::string, Usage> usage_;      // By grant.
  std::map<Bytes, std::uint64_t> charged_;  // Each call, and until when a retry is free.
  std::map<std::string, ApprovalRequest*> by_id_;
  std::multimap<Bytes, ApprovalRequest*> by_call_;
};

}  // namespace hbsign::state

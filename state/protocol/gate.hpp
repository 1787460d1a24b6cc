// Quotas and approvals. Both are kept in a key's log, as entries with a MAC, and decided under its
// lock. So they hold exactly for all who share the store, and whoever can only write it gains
// nothing.
#pragma once

#include <chrono>

#include "state/library.hpp"

namespace hbsign::state {

class RecentLog;

inline constexpr std::chrono::hours max_approval_lifetime{7 * 24};
inline constexpr std::size_t max_awaiting_files = 100;  // For each grant.

struct Person {
  std::string grant;

  // All that is known to stand for them. Two who share a mark are one.
  std::vector<std::string> marks;
};

// An approver as they are known now, or nothing if they may no longer approve.
using CurrentApprover = std::function<std::optional<Person>(const Person&)>;

struct GrantLimits {
  Person requester;
  std::optional<std::uint64_t> per_day;  // Indices for its grant in any 24 hours.
  std::uint64_t quorum;                  // 0 asks nobody.
  std::chrono::microseconds approval_lifetime;
  CurrentApprover current_approver;
};

struct ApprovalRequest {
  std::string id;
  Person requester;
  std::uint64_t expires_us;
  std::vector<LogEntry> files = {};  // Its `request` entries.
  std::vector<Person> approvals = {};
  bool admitted = false;                        // It has its indices, and so no longer expires.
  std::optional<std::string> rejected_by = {};  // A grant. It stays so until it expires.

  bool is_waiting() const { return !admitted && !rejected_by; }

  // The grants of the different people among them who still count. The requester never does, nor
  // does `signer`, who makes the same call now and may be someone else of the same grant.
  std::vector<std::string> approved_by(const CurrentApprover& current_approver,
                                       const std::optional<Person>& signer = {}) const;
};

struct Decision {
  ApprovalRequest request;  // As it now stands.
  bool is_new;              // Otherwise it was made before, and nothing was written.
};

// For one key, and any number of threads. A copy shares what the original remembers of the log.
class Gate {
 public:
  Gate();

  // For Context::admit. It refuses with Failure::denied or Failure::waiting, and returns the Error
  // only if it has opened a request.
  std::optional<Error> admit(const Admission& admission, const GrantLimits& limits) const;

  // Makes the checks of admit() and writes nothing. Returns how many approvals are still needed.
  std::uint64_t dry_run(const Session& session, const Order& order,
                        const GrantLimits& limits) const;

  // All of them, or the one with this id.
  std::vector<ApprovalRequest> open_requests(const Session& session,
                                             const std::string& id = {}) const;
  std::size_t count_waiting(const Session& session) const;
  std::optional<ApprovalRequest> remembered(
      const std::string& id) const;  // It does not ask the store.

  // `evidence` is a JSON object for the entry. Someone who counts already changes nothing.
  Decision approve(const Session& session, const std::string& id, const Person& approver,
                   const std::string& evidence, const CurrentApprover& current_approver) const;

  // Throws Error if the request has its indices already. The caller judges who may reject.
  Decision reject(const Session& session, const std::string& id, const std::string& evidence) const;

 private:
  std::shared_ptr<RecentLog> recent_;
};

}  // namespace hbsign::state

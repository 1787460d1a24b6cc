// Log entries as the lines of JSON that `log` prints and exports, and that an audit reads back.
#pragma once

#include "core/support/json.hpp"
#include "state/log/log_entry.hpp"

namespace hbsign::state {

// It holds every byte that the entry's hash covers, and the first one also names the key's range.
Json log_line(const LogEntry& entry, const std::string& range_id);

// Follows the lines of one key's log from the first on.
class LogChain {
 public:
  explicit LogChain(std::string fingerprint) : fingerprint_{std::move(fingerprint)} {}

  // Throws Error (unsafe) unless `line` says just what its hash covers, and continues the chain.
  LogEntry add(const Json& line);

  std::uint64_t entries() const { return entries_; }
  const std::string& range_id() const { return range_id_; }  // As the last line gave it.
  const Bytes& head() const { return head_; }

 private:
  std::string fingerprint_;
  std::uint64_t entries_ = 0;
  std::string range_id_;
  Bytes head_;
};

}  // namespace hbsign::state

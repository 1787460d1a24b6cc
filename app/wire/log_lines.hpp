// Log entries as the lines of JSON that `log` prints and exports, and that an audit reads back.
#pragma once

#include "core/support/json.hpp"
#include "state/library.hpp"

namespace hbsign::app {

// It holds every byte that the entry's hash covers, and the first one also names the key's range.
Json log_line(const state::LogEntry& entry, const state::KeyInfo& key);

// Follows the lines of one key's log from the first on.
class LogChain {
 public:
  explicit LogChain(std::string fingerprint) : fingerprint_{std::move(fingerprint)} {}

  // Throws Error (unsafe) unless `line` says just what its hash covers, and continues the chain.
  state::LogEntry add(const Json& line);

  std::uint64_t entries() const { return entries_; }
  const Bytes& head() const { return head_; }

 private:
  std::string fingerprint_;
  std::uint64_t entries_ = 0;
  Bytes head_;
};

std::string utc_text(std::uint64_t time_us);  // RFC 3339, in UTC.

// For people: who `by` names, and the version and counter in a line, each after a comma.
std::string describe_by(const Json& by);
std::string describe_image(const Json& line);

}  // namespace hbsign::app

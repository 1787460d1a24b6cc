#include "state/log/journal.hpp"

#include "state/protocol/key_change.hpp"

namespace hbsign::state {

void Journal::read_backwards(const std::function<bool(const LogEntry&)>& visit) const {
  change_.read_backwards(visit);
}

void Journal::append(LogEntry entry) const { change_.log(std::move(entry), &mac_key_); }

bool Journal::is_authentic(const LogEntry& entry) const { return has_valid_mac(entry, mac_key_); }

}  // namespace hbsign::state

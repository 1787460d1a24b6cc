#include "state/log/journal.hpp"

#include "state/protocol/key_change.hpp"
#include "state/protocol/session.hpp"

namespace hbsign::state {

void Journal::read_backwards(const std::function<bool(const LogEntry&)>& visit) const {
  read_log_backwards(change_.database(), change_.key(), visit);
}

void Journal::append(LogEntry entry) const { change_.log(std::move(entry), &secret_); }

bool Journal::is_authentic(const LogEntry& entry) const { return has_valid_mac(entry, secret_); }

bool Session::is_authentic(const LogEntry& entry) const {
  return has_valid_mac(entry, unlocked_->secret);
}

void Session::amend(const std::function<void(const Journal&)>& work) const {
  KeyChange change{*unlocked_->key.pool_, unlocked_->key.info()};
  change.require_unfrozen();
  work(Journal{change, unlocked_->secret});
  change.commit();
}

}  // namespace hbsign::state

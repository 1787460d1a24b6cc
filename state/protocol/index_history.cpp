#include "state/protocol/index_history.hpp"

namespace hbsign::state {

bool IndexHistory::note(const LogEntry& entry) {
  if (entry.event == event::recover || entry.event == event::retire) return false;
  const auto found = history_.find(entry.index);
  if (found == history_.end()) return true;
  if (entry.event == event::bind) found->second.bound.push_back(entry.evidence);
  if (entry.event == event::sign) found->second.signatures.push_back(entry.evidence);
  return true;
}

// Whoever adds entries of their own cannot add a second `reserve` of an index: see Replay.
void IndexHistory::trace(KeyChange& change, const std::vector<std::uint64_t>& indices) {
  for (const std::uint64_t index : indices) history_[index];
  std::size_t open = history_.size();
  if (open > 0) {
    change.read_backwards([&](const LogEntry& entry) {
      const auto found = history_.find(entry.index);
      if (found != history_.end() && found->second.reserved) {
        if (entry.event == event::bind || entry.event == event::sign) return true;
      } else if (found != history_.end() && entry.event == event::reserve) {
        found->second.reserved = entry;
        return --open > 0;
      }
      return note(entry);
    });
  }
  sequence_ = change.key().sequence;
  head_ = change.key().head;
}

void IndexHistory::catch_up(KeyChange& change) {
  const KeyRecord& key = change.key();
  bool joined = key.head == head_;
  bool voided = false;
  if (!joined) {
    change.read_backwards([&](const LogEntry& entry) {
      voided = !note(entry);
      joined = entry.previous == head_;
      return !voided && !joined && entry.sequence > sequence_;
    });
  }
  if (!joined && !voided) throw damaged("the log's last entry");
  if (voided) {
    for (auto& [index, steps] : history_) steps.is_void = true;
  }
  sequence_ = key.sequence;
  head_ = key.head;
}

void IndexHistory::log(KeyChange& change, LogEntry entry, const MacKey* mac_key) {
  const LogEntry& logged = change.log(std::move(entry), mac_key);
  if (logged.event == event::reserve) history_[logged.index].reserved = logged;
  note(logged);
  sequence_ = change.key().sequence;
  head_ = change.key().head;
}

bool IndexHistory::is_void(std::uint64_t index) const { return history_.at(index).is_void; }

void IndexHistory::check(const ReservationRecord& record) const {
  const auto only = [](bool present, const Bytes& value) {
    return present ? std::vector<Bytes>{value} : std::vector<Bytes>{};
  };
  const Steps& steps = history_.at(record.index);
  const std::optional<LogEntry>& reserved = steps.reserved;
  if (!reserved || reserved->evidence != record.request || reserved->sha256 != record.sha256 ||
      reserved->request_id != record.request_id ||
      steps.bound != only(record.binding().has_value(), record.digest) ||
      steps.signatures != only(record.is_signed(), to_bytes(sha256(record.signature)))) {
    throw damaged("the record of index " + std::to_string(record.index));
  }
}

}  // namespace hbsign::state

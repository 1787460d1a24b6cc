#include "state/protocol/log_tail.hpp"

namespace hbsign::state {

void LogTail::keep(const LogEntry& entry, const Bytes& hash) {
  constexpr std::size_t most_entries = 1024;
  constexpr std::size_t largest_entry = 8 << 10;
  if (entry.size() <= largest_entry) kept_[entry.sequence] = {entry, hash};
  if (kept_.size() > most_entries) kept_.erase(kept_.begin());
}

void LogTail::read_backwards(Database& database, const KeyRecord& key,
                             const std::function<bool(const LogEntry&)>& visit) {
  const Bytes* head = &key.head;
  std::uint64_t sequence = key.sequence;
  for (auto one = std::reverse_iterator{kept_.upper_bound(sequence)};
       one != kept_.rend() && one->second.hash == *head; ++one) {
    if (!visit(one->second.entry)) return;
    head = &one->second.entry.previous;
    sequence = one->first - 1;
  }
  KeyRecord rest = key;
  rest.head = *head;
  rest.sequence = sequence;
  Bytes hash = rest.head;
  read_log_backwards(database, rest, [&](const LogEntry& entry) {
    keep(entry, std::exchange(hash, entry.previous));
    return visit(entry);
  });
}

}  // namespace hbsign::state

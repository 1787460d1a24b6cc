#include "state/log/replay.hpp"

namespace hbsign::state {

void Replay::apply(const LogEntry& entry) {
  if (head.empty()) *this = before(entry);
  chained &= entry.previous == head;
  head = entry.hash();
  apply_to_range(entry);
}

void Replay::apply_to_range(const LogEntry& entry) {
  resealed |= entry.sets_seal();

  lawful &= entry.size() <= max_entry_size;
  const std::uint64_t left = end_index - next_index;
  const bool from_next = entry.index == next_index && entry.count <= left;
  if (entry.event == event::reserve || entry.event == event::skip) {
    lawful &= from_next && (entry.event == event::skip || entry.count == 1);
    next_index += entry.count;
  } else if (entry.event == event::split) {
    lawful &= entry.count <= left && entry.index == end_index - entry.count;
    end_index = entry.index;
  } else if (entry.event == event::recover) {
    lawful &= from_next;
    end_index = entry.index + entry.count;
  } else if (entry.event == event::keygen || entry.event == event::imported) {
    lawful &= entry.sequence == 1 && from_next && entry.count == left;
  }
}

}  // namespace hbsign::state

#include "state/log/history.hpp"

#include <utility>

#include "core/support/error.hpp"

namespace hbsign::state {

std::optional<History::Steps> History::add(const LogEntry& entry) {
  if (entries++ == 0) {
    first_index = entry.index;
    range = Replay::before(entry);
  }
  range.apply_to_range(entry);
  bool fits = range.lawful;
  if (entry.event == event::reserve) reserved[entry.index] = {entry.evidence};
  if (entry.event == event::bind || entry.event == event::sign) {
    const auto found = reserved.find(entry.index);
    const auto step = entry.event == event::bind ? &Steps::digest : &Steps::signature_sha256;
    fits &= found != reserved.end() && std::exchange(found->second.*step, entry.evidence).empty();
  }
  if (!fits) {
    throw Error{Failure::unsafe,
                "the log is damaged: log entry " + std::to_string(entry.sequence) +
                    " could not have followed those before it",
                "do not rely on this log, and find out who wrote that entry"};
  }

  if (entry.event == event::recover || entry.event == event::retire) void_below = range.next_index;
  // Nothing is missing if the witness's head, which is the evidence, was the store's own.
  const bool was_at_head = entry.event == event::recover && entry.change() == recovered::by_head &&
                           entry.evidence == (before_skip_.empty() ? entry.previous : before_skip_);
  if (entry.is_break() && !was_at_head) ++gaps;
  before_skip_ = entry.event == event::skip ? entry.previous : Bytes{};

  if (entry.event != event::sign || entry.evidence.empty()) return std::nullopt;
  return std::move(reserved.extract(entry.index).mapped());
}

bool History::is_open(std::uint64_t index) const {
  if (reserved.contains(index)) return index >= void_below;
  return range.next_index <= index && index < range.end_index;
}

}  // namespace hbsign::state

#include "state/log/history.hpp"

#include <utility>

#include "core/support/error.hpp"

namespace hbsign::state {

void History::add(const LogEntry& entry) {
  if (entries++ == 0) first_index = entry.index;
  range.apply(entry);
  bool fits = range.lawful;
  if (entry.event == event::reserve) indices[entry.index] = {entry.evidence};
  if (entry.event == event::bind || entry.event == event::sign) {
    const auto found = indices.find(entry.index);
    const auto step = entry.event == event::bind ? &Steps::digest : &Steps::signature_sha256;
    fits &= found != indices.end() && std::exchange(found->second.*step, entry.evidence).empty();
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
}

bool History::is_open(std::uint64_t index) const {
  const auto found = indices.find(index);
  if (found == indices.end()) return range.next_index <= index && index < range.end_index;
  return found->second.signature_sha256.empty() && index >= void_below;
}

}  // namespace hbsign::state

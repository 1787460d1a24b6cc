#include "state/log/row_check.hpp"

#include "state/store/reservation_record.hpp"

namespace hbsign::state {
namespace {

Error damaged_row(std::uint64_t index) {
  return damaged("the record of index " + std::to_string(index));
}

}  // namespace

void RowCheck::add(std::uint64_t index, const History::Steps& logged) try {
  if (failure_) return;
  while (unread_from_ <= index && read_page()) continue;
  const auto row = unexplained_.extract(index);
  if (!row) throw damaged("the list of reservations");
  if (row.mapped() != logged) throw damaged_row(index);
} catch (const Error& error) {
  failure_ = error;
}

void RowCheck::finish(const History& history) {
  if (history.range.next_index != key_.next_index || history.range.end_index != key_.end_index)
    throw damaged("the key's range");
  for (const auto& [index, logged] : history.reserved) add(index, logged);
  if (failure_) throw Error{*failure_};
  if (!unexplained_.empty() || read_page()) throw damaged_row(unexplained_.begin()->first);
}

bool RowCheck::read_page() {
  constexpr std::uint64_t page_size = 64;
  const auto page = reservations_from(database_, key_, unread_from_, page_size);
  for (const ReservationRecord& row : page) {
    if (row.index < unread_from_) throw damaged_row(row.index);
    unexplained_[row.index] = {row.request, row.tuned ? row.digest : Bytes{},
                               row.is_signed() ? to_bytes(sha256(row.signature)) : Bytes{}};
    unread_from_ = row.index + 1;
  }
  return !page.empty();
}

}  // namespace hbsign::state

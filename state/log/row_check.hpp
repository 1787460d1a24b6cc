// Holds the rows of a range's reservations against its log, while that log is being read.
#pragma once

#include "state/log/history.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

// It reads the rows in order, and remembers only those that the log has yet to explain.
class RowCheck {
 public:
  RowCheck(Database& database, const KeyRecord& key) : database_{database}, key_{key} {}

  // A failure is kept for finish(), since what the rest of the log proves still counts.
  void add(std::uint64_t index, const History::Steps& logged);

  // Throws Error unless the whole log has explained the key's row and every reservation.
  void finish(const History& history);

 private:
  bool read_page();

  Database& database_;
  const KeyRecord& key_;
  std::uint64_t unread_from_ = 0;
  std::map<std::uint64_t, History::Steps> unexplained_;
  std::optional<Error> failure_;
};

}  // namespace hbsign::state

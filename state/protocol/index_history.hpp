// What the witnessed log says of the indices that an order has still to sign.
//
// A row can be put back or rewritten at any moment, and a reservation that had lost its binding
// could be bound again, to a second digest. So every step holds the row to the log, whose head the
// witness has. Each step reads only the entries since the one before.
#pragma once

#include <map>

#include "state/protocol/key_change.hpp"
#include "state/store/reservation_record.hpp"

namespace hbsign::state {

class IndexHistory {
 public:
  // Adds indices that an earlier try reserved, reading back as far as their own entries.
  void trace(KeyChange& change, const std::vector<std::uint64_t>& indices);

  // Reads what others have logged since the last call.
  void catch_up(KeyChange& change);

  // As KeyChange::log(), for an entry about one of these indices or a new one.
  void log(KeyChange& change, LogEntry entry, const MacKey* mac_key = nullptr);

  bool is_void(std::uint64_t index) const;

  // Throws Error unless the row is just what the log has made of its index.
  void check(const ReservationRecord& record) const;

 private:
  struct Steps {
    std::optional<LogEntry> reserved = {};
    std::vector<Bytes> bound = {};
    std::vector<Bytes> signatures = {};
    bool is_void = false;
  };

  bool note(const LogEntry& entry);  // False for one that voids all before it.

  std::map<std::uint64_t, Steps> history_;
  std::uint64_t sequence_ = 0;  // Of the last entry that they take in,
  Bytes head_;                  // and its hash.
};

}  // namespace hbsign::state

#include "state/protocol/rebuild.hpp"

#include <algorithm>
#include <map>

#include "state/log/log.hpp"
#include "state/log/replay.hpp"
#include "state/store/schema.hpp"
#include "state/store/split_record.hpp"

namespace hbsign::state {

void rebuild_from(const WitnessedLog& log, Database& database, KeyRecord& key) {
  const std::vector<Split> known = intact_splits(database, key);
  const Schema& tables = schema();
  for (const Table* table : {&tables.log, &tables.reservations, &tables.splits})
    table->erase(database, "WHERE key_id = $1", {key.id});

  Replay replay = Replay::from_start();
  std::map<std::uint64_t, ReservationRecord> unsigned_rows;  // The recovery voids them all.
  log.read([&](const LogEntry& entry, const std::optional<ReservationRecord>& signed_row) {
    if (entry.sequence == 1) key.first_index = entry.index;
    replay.apply(entry);
    key.sequence = entry.sequence;
    save_entry(database, key, entry);

    if (entry.event == event::reserve) {
      unsigned_rows[entry.index] = {entry.index, entry.request_id, entry.evidence, 0,
                                    entry.file,  entry.sha256,     std::nullopt};
    } else if (entry.event == event::bind && unsigned_rows.contains(entry.index)) {
      unsigned_rows[entry.index].tuned = CounterPlace::message;
      unsigned_rows[entry.index].digest = entry.evidence;
    } else if (signed_row) {
      unsigned_rows.erase(entry.index);
      save_reservation(database, key, *signed_row);
    } else if (entry.is_break()) {
      tables.splits.erase(database, "WHERE key_id = $1 AND written = 0", {key.id});
    } else if (std::optional<Split> split = split_in(entry)) {
      const auto own = std::ranges::find(known, split->range_id, &Split::range_id);
      if (own != known.end()) split->receipt = own->receipt;
      save_split(database, key, *split);
    }
  });
  for (const auto& [index, row] : unsigned_rows) save_reservation(database, key, row);
  key.head = key.anchor = replay.head;
  key.next_index = replay.next_index;
  key.end_index = replay.end_index;
}

std::uint64_t first_delivered_index(Database& database, const KeyInfo& key) {
  std::uint64_t first = key.parameters.capacity();
  for (const Split& split : intact_splits(database, key)) {
    if (split.receipt != 0) first = std::min(first, split.first_index);
  }
  return first;
}

}  // namespace hbsign::state

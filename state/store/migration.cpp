#include "state/store/migration.hpp"

#include "state/log/log_entry.hpp"
#include "state/store/schema.hpp"
#include "state/store/store.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {

Reuse reuse_in_log(Database& database, const KeyInfo& key) {
  const std::vector<Row> proofs = schema().log.get_intact(
      database,
      "WHERE key_id IN (SELECT id FROM hbsign_keys WHERE public_key = $1) AND event = $2 AND "
      "detail LIKE '% was used twice' LIMIT 1",
      {key.public_key.bytes, event::freeze});
  return proofs.empty() ? Reuse::none : Reuse::proven;
}

void migrate_store(Database& database) {
  Transaction transaction{database, Access::create};
  if (database.format() == store_format) return;  // Another process was quicker.

  const bool from_format_1 = database.format() == 1;
  const std::string& table = schema().keys.name;
  for (const KeyRecord& listed : intact_keys(database)) {
    if (!from_format_1 || listed.reuse != Reuse::none ||
        reuse_in_log(database, listed) == Reuse::none)
      continue;
    database.lock_row(table, listed.id);
    KeyRecord key = reload_key(database, listed);
    key.reuse = Reuse::proven;
    if (shift_between(key.placement, database.placement(table, key.id)) == Shift::none) {
      key.placement = database.next_placement(table);
    }
    save_key(database, key);
  }
  database.set_format(store_format);
  transaction.commit();
}

}  // namespace hbsign::state

// From earlier store formats. The tables are the same, so such a store is read as it is, and
// the migration is one small transaction before the first change.
#pragma once

#include "state/store/key_record.hpp"

namespace hbsign::state {

// Format 1 kept no mark, but an audit that proved a reuse said so in the log.
Reuse reuse_in_log(Database& database, const KeyInfo& key);

void migrate_store(Database& database);

}  // namespace hbsign::state

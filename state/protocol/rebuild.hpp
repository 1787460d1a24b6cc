// A store is a sealed seed and a cache of the witness's log. This fills the cache again.
#pragma once

#include "state/witness/range_record.hpp"

namespace hbsign::state {

// Replaces the key's entries, reservations and splits, and moves `key` to where the log ends. The
// caller saves it.
void rebuild_from(const WitnessedLog& log, Database& database, KeyRecord& key);

// The lowest index that the store has written into a bundle, or else the end of the whole key.
std::uint64_t first_delivered_index(Database& database, const KeyInfo& key);

}  // namespace hbsign::state

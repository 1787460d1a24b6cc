// A split's row, and its entry in the log.
#pragma once

#include "state/protocol/split.hpp"
#include "state/store/sql/database.hpp"

namespace hbsign::state {

void save_split(Database& database, const KeyInfo& key, const Split& split);

// The latest first. The one throws Error for a damaged row, and the other leaves it out.
std::vector<Split> load_splits(Database& database, const KeyInfo& key);
std::vector<Split> intact_splits(Database& database, const KeyInfo& key);

std::string detail_of(const Split& split);

// The split that an entry records, if any. Its bundle may have been delivered, so it counts as
// that.
std::optional<Split> split_in(const LogEntry& entry);

}  // namespace hbsign::state

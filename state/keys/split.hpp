// Backup: the top of a key's range leaves the store for good.
#pragma once

#include "state/store.hpp"

namespace hbsign::state {

struct Split {
  std::uint64_t first_index;
  std::uint64_t end_index;
  std::string range_id;
  std::string destination;
  bool written;  // Its bundle reached a file.
};

std::vector<Split> splits_of(Database& database, const KeyRecord& key);  // The latest first.

struct SplitOrder {
  std::uint64_t count;
  std::string destination;
  bool again;                                // Never split: an earlier bundle is wanted,
  std::optional<std::uint64_t> first_index;  // the one that starts here, or else the latest.
};

// The split of that count and destination whose bundle was never written; with `again`, written or
// not. Any number of copies of a bundle import only once.
std::optional<Split> earlier_split(Database& database, const KeyRecord& key,
                                   const SplitOrder& order);

// Returns earlier_split() if there is one, and otherwise splits. The witness knows of the result.
Split split_key(Store& store, const KeyRecord& key, const SplitOrder& order);

void mark_written(Store& store, const KeyRecord& key, Split split);

}  // namespace hbsign::state

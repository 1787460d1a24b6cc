// One key's row: a range of its indices, and where its log has got to.
#pragma once

#include "state/keys/key_info.hpp"
#include "state/sql/database.hpp"

namespace hbsign::state {

std::string name_of(KeyState state);
std::optional<KeyState> key_state_named(std::string_view name);

// The range id of a key that was generated, or imported from another signer, and not split off.
inline constexpr std::string_view origin_range = "origin";

struct KeyRecord : KeyInfo {
  Bytes sealed_seed;
  std::uint64_t void_below = 0;  // Reservations below this index can no longer be signed.
  std::string placement = {};    // Database::placement() of this row.

  std::uint64_t sequence = 0;  // Of the last log entry.
  Bytes head = {};             // That entry's hash.
  Bytes anchor = {};           // The head that the witness had when this row was written.
};

// All of these throw Error for a damaged row.
std::optional<KeyRecord> find_key(Database& database, const std::string& name);
KeyRecord reload_key(Database& database, const KeyInfo& key);
std::vector<KeyRecord> all_keys(Database& database);  // By name.
void save_key(Database& database, const KeyRecord& key);

}  // namespace hbsign::state

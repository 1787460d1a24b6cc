// One key's row: a range of its indices, and where its log has got to.
#pragma once

#include "state/store/key_info.hpp"
#include "state/store/sql/database.hpp"

namespace hbsign::state {

// A state with its mark as one word, such as "active" or "frozen,reused", and back. An unknown word
// is frozen.
std::string state_word(KeyState state, Reuse reuse);
std::pair<KeyState, Reuse> read_state_word(std::string_view word);

// The range id of a key that was generated, or imported from another signer, and not split off.
inline constexpr std::string_view origin_range = "origin";

// Name the type of each nested aggregate that you initialise: after bare braces, GCC 12.2 destroys
// its members twice if a later initialiser throws.
struct KeyRecord : KeyInfo {
  Bytes sealed_seed;             // Empty for a role that may not see it.
  std::uint64_t void_below = 0;  // Reservations below this index can no longer be signed.
  std::string placement = {};    // Database::placement() of this row.

  std::uint64_t sequence = 0;  // Of the last log entry.
  Bytes head = {};             // That entry's hash.
  Bytes anchor = {};           // The head that the witness had when this row was written.
};

bool is_same_range(const KeyInfo& one, const KeyInfo& other);  // In all that is fixed for life.

// These throw Error for a damaged row.
std::optional<KeyRecord> find_key(Database& database, const std::string& name);
KeyRecord reload_key(Database& database, const KeyInfo& key);
std::vector<KeyRecord> all_keys(Database& database);     // By name.
std::vector<KeyRecord> intact_keys(Database& database);  // This one leaves damaged rows out.
void save_key(Database& database, const KeyRecord& key);

// The other intact rows with the public key of `key`.
std::vector<KeyRecord> other_ranges_of(Database& database, const KeyInfo& key);

// The intact ranges of `key`. Its own is `key` as given, since a change saves the row only when it
// commits.
std::vector<KeyRecord> ranges_of(Database& database, const KeyRecord& key);

}  // namespace hbsign::state

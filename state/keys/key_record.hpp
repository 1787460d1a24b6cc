// One key's row: a range of its indices, and where its log has got to.
#pragma once

#include <optional>

#include "core/sign/parameters.hpp"
#include "state/sql/database.hpp"

namespace hbsign::state {

enum class KeyState { active, frozen, retired };

std::string name_of(KeyState state);
std::optional<KeyState> key_state_named(std::string_view name);

// The range id of a key that was generated, or imported from another signer, and not split off.
inline constexpr std::string_view origin_range = "origin";

struct KeyRecord {
  std::uint64_t id = 0;
  std::string name = {};
  sign::ParameterSet parameters;
  PublicKey public_key;
  Bytes sealed_seed;
  std::vector<std::string> formats;  // What it may sign; empty for everything.

  // This store owns first_index up to, but not including, end_index.
  std::string range_id;
  std::uint64_t first_index;
  std::uint64_t next_index;
  std::uint64_t end_index;
  std::uint64_t void_below = 0;  // Reservations below this index can no longer be signed.

  KeyState state = KeyState::active;
  bool witnessed = true;
  std::string placement = {};  // Database::placement() of this row.

  std::uint64_t sequence = 0;  // Of the last log entry.
  Bytes head = {};             // That entry's hash.
  Bytes anchor = {};           // The head that the witness had when this row was written.

  std::uint64_t remaining() const {
    return state == KeyState::retired ? 0 : end_index - next_index;
  }
  bool running_low() const { return remaining() <= (end_index - first_index) / 10; }

  std::string fingerprint() const;  // SHA-256 of the raw public key, in hexadecimal.
  std::string witness_name() const { return fingerprint() + "-" + range_id; }
};

// Formats as one text, with commas between, and back.
std::string join_formats(const std::vector<std::string>& formats);
std::vector<std::string> split_formats(std::string_view text);

// All of these throw Error for a damaged row.
std::optional<KeyRecord> find_key(Database& database, const std::string& name);
KeyRecord reload_key(Database& database, const KeyRecord& key);
std::vector<KeyRecord> all_keys(Database& database);  // By name.
void save_key(Database& database, const KeyRecord& key);

}  // namespace hbsign::state

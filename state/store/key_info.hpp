// What anyone who can read a store may know of one range of a key.
#pragma once

#include <optional>

#include "core/sign/parameters.hpp"
#include "core/support/error.hpp"
#include "state/secret/custody.hpp"

namespace hbsign::state {

enum class KeyState { active, frozen, retired };  // Only a recovery goes back in this order.

// Whether an index has signed twice, so that anyone may be able to forge. The mark never goes.
enum class Reuse {
  none,
  proven,   // The key does not sign.
  accepted  // The operator has let it sign again.
};

struct KeyInfo {
  std::uint64_t id = 0;
  std::string name = {};
  sign::ParameterSet parameters;
  PublicKey public_key;
  std::vector<std::string> formats;  // As they are stored: see limited_to() and may_sign().

  // This store owns first_index up to, but not including, end_index.
  std::string range_id;
  std::uint64_t first_index;
  std::uint64_t next_index;
  std::uint64_t end_index;

  KeyState state = KeyState::active;
  Reuse reuse = Reuse::none;
  bool witnessed = true;
  std::optional<bool> sealed = {};  // Unknown to a role that may not see seeds.
  Custody custody = {};
  std::optional<std::string> hsm = {};  // The URI of its private key, if that is in a token.

  std::uint64_t remaining() const {
    return state == KeyState::retired ? 0 : end_index - next_index;
  }
  bool running_low() const { return remaining() <= (end_index - first_index) / 10; }

  std::vector<std::string> limited_to() const;  // Names of formats; empty if it has no limit.
  std::string fingerprint() const;              // SHA-256 of the raw public key, in hexadecimal.
  std::string describe_lock() const;            // "sealed under a passphrase".
  std::string witness_name() const { return fingerprint() + "-" + range_id; }
};

enum class NeedsSeed { tuning, splitting, resealing };
Error not_in_hsm(const KeyInfo& key, NeedsSeed task);
void require_seed(const KeyInfo& key, NeedsSeed task);  // Throws that for a key in an HSM.

// What a witness keeps of one range.
struct WitnessHead {
  std::uint64_t sequence;
  Bytes head;
  std::uint64_t next_index;
  std::uint64_t end_index;
  KeyState state;
  Reuse reuse = Reuse::none;
  std::string placement = {};  // Where the record was written, if it is pinned.
  bool left = false;           // The range has gone to another witness, or has yet to arrive.

  // These bytes of the record's log hold the range's entries, from the first to number `logged`.
  // The records of earlier releases have none.
  std::uint64_t log_start = 0;
  std::uint64_t log_end = 0;
  std::uint64_t logged = 0;

  Bytes seal = {};  // The digest of the key's seal, so that nobody can put an old one back.

  bool has_whole_log() const { return logged == sequence; }
};

struct KeyStatus {
  KeyInfo key;
  std::optional<Error> frozen;
  std::optional<WitnessHead> witness_head;  // Only if something vouches for it.
  bool pinned;
  bool has_remote_witness = false;  // A server or a bucket, which no snapshot of this disk holds.

  std::string state() const;  // "active", "exhausted", "frozen" or "retired".
};

// Formats as one text, with commas between, and back.
std::string join_formats(const std::vector<std::string>& formats);
std::vector<std::string> split_formats(std::string_view text);

}  // namespace hbsign::state

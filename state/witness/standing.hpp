// Whether a key's row is its one and latest state. The row may be a lie in every cell.
#pragma once

#include "state/log/replay.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

enum class Standing {
  // The key may be used.
  unwitnessed,  // It has no witness, and nothing speaks against the row.
  agrees,
  ahead,  // The last change reached the store, and its process died before telling the witness.

  // The key is frozen, and the witness vouches for how far it has got.
  store_stale,  // Restored, tampered with, or overtaken by a copy.
  store_moved,  // It agrees, but its database is not the one that it was written to.

  // The key is frozen, and only the operator can say how far it has got.
  witness_unnamed,
  witness_silent,    // It has no usable record of this range.
  witness_disowned,  // The row denies a witness that knows the key, or names a range unknown to it.
  witness_left,      // The key has gone to another witness.
  witness_moved,     // Its record is not where it was written.
  witness_behind,    // It lacks more than a crash could have kept from it.
  store_unproven     // The database has moved, and no witness that stayed in place says otherwise.
};

// All that can be learnt without believing the row.
struct Observation {
  bool witness_named = false;
  bool witness_knows_key = false;     // It has a record of some range of this key.
  bool witness_expects_range = true;  // It would know this range, but for a lost record.
  bool witness_is_database = false;
  std::optional<WitnessHead> witness_head = {};
  std::string witness_placement = {};  // Where that record lies now.

  std::string store_placement = {};  // Where the row lies now. Empty on SQLite.
  std::optional<Replay> since = {};  // The store's entries after that head, applied to it.
  bool witness_had_more = false;  // The store has seen it hold one of those, or a rival of theirs.
};

Standing compare(const KeyRecord& row, const Observation& seen);

// Whether the row is the witness's head, or follows from it by changes that are still on their way
// to it. Placements play no part.
bool continues(const KeyRecord& row, const Observation& seen);

inline bool is_healthy(Standing standing) { return standing <= Standing::ahead; }
inline bool witness_vouches(Standing standing) {
  return standing >= Standing::agrees && standing <= Standing::store_moved;
}

// Whether a witness may go from one to the other: no index comes back, and no mark is lost.
bool moves_forward(const WitnessHead& before, const WitnessHead& after);

}  // namespace hbsign::state

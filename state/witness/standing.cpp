#include "state/witness/standing.hpp"

#include "state/secret/seal.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {
namespace {

// Whether the row's log goes through the witness's head.
bool descends(const KeyRecord& row, const Observation& seen) {
  return seen.witness_head && seen.since && seen.since->chained && seen.since->head == row.head;
}

Standing without_head(const KeyRecord& row, const Observation& seen) {
  if (row.witnessed && !seen.witness_named) return Standing::witness_unnamed;
  if (row.witnessed) {
    const bool unknown_range = seen.witness_knows_key && !seen.witness_expects_range;
    return unknown_range ? Standing::witness_disowned : Standing::witness_silent;
  }
  // No SQLite store is without a witness.
  if (seen.witness_knows_key || seen.store_placement.empty()) return Standing::witness_disowned;
  const bool in_place = shift_between(row.placement, seen.store_placement) == Shift::none;
  return in_place ? Standing::unwitnessed : Standing::store_unproven;
}

}  // namespace

bool continues(const KeyRecord& row, const Observation& seen) {
  if (!seen.witness_head || !seen.since || !descends(row, seen)) return false;
  const WitnessHead& said = *seen.witness_head;
  const Replay& since = *seen.since;
  if (!since.lawful || since.next_index != row.next_index || since.end_index != row.end_index) {
    return false;
  }
  // Some readers may not see the seal, and a retired copy may have caught up under an older one.
  const bool seal_matters = !row.sealed_seed.empty() && row.state != KeyState::retired;
  if (seal_matters && !since.resealed && digest_of_seal(row.sealed_seed) != said.seal) return false;
  if (row.head == said.head) return row.sequence == said.sequence && row.state == said.state;
  // Anyone can hide what the store has seen. It only tells an honest crash from a restored witness.
  return !seen.witness_had_more && row.sequence > said.sequence && row.state >= said.state;
}

Standing compare(const KeyRecord& row, const Observation& seen) {
  if (!seen.witness_head) return without_head(row, seen);
  const WitnessHead& said = *seen.witness_head;
  if (said.left) return Standing::witness_left;
  const bool placed = !said.placement.empty();
  if (placed && shift_between(said.placement, seen.witness_placement) != Shift::none) {
    return Standing::witness_moved;
  }
  if (!row.witnessed) return Standing::witness_disowned;

  // Whatever took the store back may have taken such a witness along, and it could not tell.
  const Shift shift = shift_between(row.placement, seen.store_placement);
  if (shift != Shift::none && seen.witness_is_database && !placed) return Standing::store_unproven;

  if (!continues(row, seen)) {
    const bool outran = descends(row, seen) && row.head != said.head && seen.witness_had_more;
    return outran ? Standing::witness_behind : Standing::store_stale;
  }
  if (shift == Shift::elsewhere) return Standing::store_moved;
  return row.head == said.head ? Standing::agrees : Standing::ahead;
}

bool moves_forward(const WitnessHead& before, const WitnessHead& after) {
  const bool within = after.next_index >= before.next_index && after.end_index <= before.end_index;
  return after.sequence >= before.sequence && (within || after.next_index == after.end_index) &&
         (before.reuse == Reuse::none || after.reuse != Reuse::none) &&
         (before.state != KeyState::retired || after.state == KeyState::retired);
}

}  // namespace hbsign::state

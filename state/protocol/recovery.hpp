// Making a store a key's one state again.
#pragma once

#include "state/store/key.hpp"

namespace hbsign::state {

struct Recovery {
  std::optional<std::uint64_t> to;  // By default the least that is left; after a reuse, halfway.
  std::optional<std::uint64_t> end;
  bool without_witness;  // The operator answers for `to` and `end`.
  bool moved;            // The operator answers that store and witness are the latest there are.
  bool accept_reuse;
};

// Voids the key's pending reservations too. The range only ever shrinks, to what both the store and
// the witness allow.
KeyInfo recover(const Key& range, const Recovery& recovery);

// The details of a recovery that leaves no break in the log: the witness has seen all before it.
inline constexpr const char* recovered_in_step = "in step with the witness";
inline constexpr const char* recovered_after_move = "after a move";

}  // namespace hbsign::state

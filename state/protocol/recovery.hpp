// Making a store a key's one state again.
#pragma once

#include "state/protocol/session.hpp"

namespace hbsign::state {

class WitnessedLog;

struct Recovery {
  std::optional<std::uint64_t> to =
      {};  // By default the least that is left; after a reuse, halfway.
  std::optional<std::uint64_t> end = {};
  bool without_witness = false;  // The operator answers for `to` and `end`.

  // The head that the key had at its old place, if store and witness were moved from there.
  std::optional<Bytes> moved_from = {};
  bool accept_reuse = false;

  // Called with the store's head before a log that lacks some of the store's entries replaces it.
  // If this throws, nothing is changed.
  std::function<void(const Bytes& head)> save_own_log = {};
};

// The witness's log, once a call has fetched it. The next uses it if the witness has not moved on.
using FetchedLog = std::shared_ptr<const WitnessedLog>;

// Takes from the witness the entries that the store lacks, and voids pending reservations. The
// range only ever shrinks, to what both the store and the witness allow.
KeyInfo recover(const Session& session, const Recovery& recovery, const Author& author,
                FetchedLog earlier = {});

// How many unused indices that would give up. It changes nothing, and throws what recover() would.
std::uint64_t indices_lost(const Key& range, const Recovery& recovery, FetchedLog& kept);

}  // namespace hbsign::state

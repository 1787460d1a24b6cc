// What an operator does to a key between signatures. Each returns the key as it then stands.
#pragma once

#include "state/store.hpp"

namespace hbsign::state {

struct KeyStatus {
  KeyRecord key;
  std::optional<Error> frozen;
  std::optional<Testimony> testimony;

  std::string state() const;  // "active", "exhausted", "frozen" or "retired".
};

KeyStatus key_status(Store& store, const KeyRecord& key);

// Gives up every unused index below `to`.
KeyRecord advance_key(Store& store, const KeyRecord& key, std::uint64_t to);

struct Recovery {
  std::uint64_t to;
  std::optional<std::uint64_t> end;
  bool without_witness;  // The operator answers for `to` and `end`.
};

// Makes this store the key's one state again, and voids its pending reservations. The range only
// ever shrinks, to what both the store and the witness allow.
KeyRecord recover_key(Store& store, const KeyRecord& key, const Recovery& recovery);

// For good. If the result is also `frozen`, only this copy was retired, and not the witness.
KeyStatus retire_key(Store& store, const KeyRecord& key);

KeyRecord reseal_key(Store& store, const KeyRecord& key, Bytes sealed_seed);

// Freezes the key until it is recovered, and gives up every index below `used_below`.
KeyRecord freeze_key(Store& store, const KeyRecord& key, const std::string& reason,
                     std::uint64_t used_below);

}  // namespace hbsign::state

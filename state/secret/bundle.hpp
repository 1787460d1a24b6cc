// A range of a key on its way to one other store. docs/store-format.md gives the layout.
#pragma once

#include "state/secret/mac_key.hpp"
#include "state/secret/signing_key.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

struct Bundle {
  KeyRecord key;            // With the range that it hands over, and the seed as it was sealed.
  std::string destination;  // A store's id.
  Links links;              // The upper-level signatures that it shares with its neighbours.
};

// `key` authenticates every field, so that a range cannot be widened without the passphrase.
Bytes write_bundle(const Bundle& bundle, const MacKey& key);

// Throws Error for what is no bundle, or is damaged. The result is not yet authentic.
Bundle read_bundle(ByteView file);

// Throws Error unless `file` is just what write_bundle() makes of `bundle` under `key`.
void authenticate_bundle(ByteView file, const Bundle& bundle, const MacKey& key);

}  // namespace hbsign::state

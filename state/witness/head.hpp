// What a witness keeps of one key's range, spelled as one line of text.
#pragma once

#include "state/store/key_record.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {

WitnessHead head_of(const KeyRecord& key);

// The line ends in a checksum that covers `name` too, so that it cannot stand in for another.
std::string to_record(const WitnessHead& witness_head, const std::string& name);

// Nothing if the record is damaged. Throws Error if it is of a newer format.
std::optional<WitnessHead> from_record(const std::string& record, const std::string& name);

// The name of the record that says that a bundle of this key was imported.
inline std::string bundle_mark_name(const KeyInfo& key) { return "key-" + key.fingerprint(); }

// Whether `witness` has heard of the key otherwise than by this range's record. A recovery after
// the loss of a witness brings back a record and no mark, so both count.
bool knows_other_range(Witness& witness, const KeyInfo& key);

}  // namespace hbsign::state

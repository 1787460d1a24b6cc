// What a witness keeps of one key's range, spelled as one line of text.
#pragma once

#include "state/keys/key_record.hpp"

namespace hbsign::state {

Testimony testimony_of(const KeyRecord& key);

// The line ends in a checksum that covers `name` too, so that it cannot stand in for another.
std::string to_record(const Testimony& testimony, const std::string& name);

// Nothing if the record is damaged. Throws Error if it is of a newer format.
std::optional<Testimony> from_record(const std::string& record, const std::string& name);

// The names of the records that say that a witness has had some range of a key.
inline std::string origin_name(const KeyInfo& key) { return key.fingerprint() + "-origin"; }
inline std::string bundle_mark_name(const KeyInfo& key) { return "key-" + key.fingerprint(); }

}  // namespace hbsign::state

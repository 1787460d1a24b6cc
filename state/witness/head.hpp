// How far one range has got, spelled as the line of its record in a witness.
#pragma once

#include "state/store/key_record.hpp"

namespace hbsign::state {

WitnessHead head_of(const KeyRecord& key);

// The line ends in a checksum that covers `name` too, so that it cannot stand in for another.
std::string to_line(const WitnessHead& head, const std::string& name);

// Nothing if the line is damaged. Throws Error if it is of a newer format.
std::optional<WitnessHead> from_line(const std::string& line, const std::string& name);

}  // namespace hbsign::state

// Moving a key to another witness, with its log.
#pragma once

#include "state/store/key.hpp"

namespace hbsign::state {

// From the store's witness to the one at `location`. Every copy of the store that still names the
// old one freezes. If this is cut short, the same call finishes it.
KeyInfo move_witness(const Key& key, const std::string& location);

}  // namespace hbsign::state

// Moving a key to another witness, with its log.
#pragma once

#include "state/protocol/session.hpp"

namespace hbsign::state {

// From the store's witness to the one at `location`. Every copy of the store that still names the
// old one freezes. If this is cut short, the same call finishes it.
KeyInfo move_witness(const Session& session, const std::string& location, const Author& author);

}  // namespace hbsign::state

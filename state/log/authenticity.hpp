// Whoever can write the store can add entries to a log, but only the opened key can make their
// MACs.
#pragma once

#include "state/protocol/session.hpp"

namespace hbsign::state {

// What no MAC vouches for, though nothing shows it to be forged.
struct Unproven {
  std::uint64_t signatures = 0;  // From before there were MACs.
  // The range's name and the number of each change that was made without opening the key, as it
  // may.
  std::vector<std::pair<std::string, std::uint64_t>> entries;
};

// For every range of the key in the store. Throws Error if an entry lacks the MAC that it must
// have, or the seal is not the log's last.
Unproven check_macs(const Session& session);

}  // namespace hbsign::state

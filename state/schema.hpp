// The tables of a store, and the store's own identity.
#pragma once

#include <cstdint>

namespace hbsign::state {

// Raised, with a migration, whenever the meaning of anything stored changes.
inline constexpr std::uint64_t store_format = 1;

}  // namespace hbsign::state

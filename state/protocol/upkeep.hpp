// What the operator's commands share.
#pragma once

#include "state/store/key_record.hpp"

namespace hbsign::state {

// The details of a recovery that leaves no break in the log: the witness has seen all before it.
inline constexpr const char* recovered_in_step = "in step with the witness";
inline constexpr const char* recovered_after_move = "after a move";

void check_target(std::uint64_t to, std::uint64_t least, std::uint64_t most);  // Throws Error.
void void_reservations(Database& database, KeyRecord& key);

}  // namespace hbsign::state

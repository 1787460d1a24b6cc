// What an operator does to a key between signatures. Each gives the key as it then stands.
#pragma once

#include "state/protocol/session.hpp"

namespace hbsign::state {

KeyInfo advance(const Key& key, std::uint64_t to);  // Gives up every unused index below `to`.

// For good, and in the witness too. A store that disagrees with its witness is left as it is.
KeyInfo retire(const Key& key);

// Ties the witness's record to the place where it lies, so that a restore of it is noticed.
// Returns false where the file system cannot tell.
bool pin(const Key& key);

// Seals `range`, which is the session's own or another of the same key, anew.
void change_lock(const Session& session, const Key& range, const Lock& lock);

// Rids the database's files of the seals that were replaced. Returns false for a server, whose
// files are its administrator's, and throws Error if another program keeps the old ones in use.
bool purge_old_seals(const Key& key);

}  // namespace hbsign::state

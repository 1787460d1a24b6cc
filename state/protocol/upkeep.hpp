// What an operator does to a key between signatures. Each gives the key as it then stands.
#pragma once

#include "state/log/author.hpp"
#include "state/protocol/session.hpp"

namespace hbsign::state {

// Gives up every unused index below `to`.
KeyInfo advance(const Session& session, std::uint64_t to, const Author& author);

// For good, and in the witness too. A store that disagrees with its witness is left as it is.
// It needs no session, but its entry has a MAC only if one has vouched for the author.
KeyInfo retire(const Key& key, const Author& author);

// Does now what a released key's next change would do: pins the witness's record, and gives it the
// log. Returns false for a witness that has no pins.
bool pin(const Session& session, const Author& author);

// Seals `range`, which is the session's own or another of the same key, anew.
void change_lock(const Session& session, const Key& range, const Lock& lock, const Author& author);

// For a service, to which custodians come one at a time. Both look at the seal as it is now.
Custody current_custody(const Key& key);
void check_custodian(const Key& key, const PassphraseKey& present);  // Throws Error if it is wrong.

// Logs that a quorum has opened the key for a service. Throws Error for a frozen key.
void record_unlocking(const Session& session, const Author& author);

// Rids the database's files of the seals that were replaced. Returns false for a server, whose
// files are its administrator's, and throws Error if another program keeps the old ones in use.
bool purge_old_seals(const Key& key);

}  // namespace hbsign::state

// The ways out for a frozen key. Both its status and a refused recovery name them.
#pragma once

#include <string>

namespace hbsign::state::remedy {

// It names no index, since whatever could suggest one may itself be out of date.
inline const std::string recover_unwitnessed =
    "stop every copy and run \"hbsign key recover NAME --to INDEX --end END --no-witness\", with "
    "INDEX beyond every index ever used, by your own records, and END the start of the lowest "
    "range ever split off from this one, or else this range's end";

inline const std::string witness_unnamed = "name it with --witness or HBSIGN_WITNESS";

inline const std::string witness_silent =
    "name the right witness with --witness, and never keep a store in a CI cache; if the witness "
    "is lost, " +
    recover_unwitnessed;

inline const std::string witness_disowned =
    "someone may have changed the store: find out who can write it, and put back a good copy; only "
    "if the key was truly imported with another --witness, or with none, give that";

inline const std::string witness_restored =
    "name the current witness if there is one; otherwise " + recover_unwitnessed;

inline const std::string restored_or_moved =
    "if anything may have signed or split since this copy was taken, " + recover_unwitnessed +
    "; only if it was moved, and the original is gone, run \"hbsign key recover NAME --moved\"";

inline const std::string frozen_by_audit =
    "see \"hbsign log\", find the copy of the key that signed and stop it, then run \"hbsign key "
    "recover NAME --to INDEX\" beyond all that it may have used";

inline const std::string reuse_proven =
    "anyone may be able to forge with this key, so replace it; to sign the update that installs "
    "its successor, run \"hbsign key recover NAME --accept-reuse --to INDEX\" beyond all that the "
    "other copy may have used";

}  // namespace hbsign::state::remedy

// Why a key is frozen, and the ways out. Both its status and a refused recovery name them.
#pragma once

#include "state/witness/standing.hpp"

namespace hbsign::state {

Error frozen_error(const KeyInfo& key, const std::string& cause, const std::string& remedy);

// For a standing that is not healthy. `witness` is its description.
Error frozen_because(Standing standing, const KeyRecord& key, const Observation& seen,
                     const std::string& witness);

namespace remedy {

inline const std::string recover_from_witness =
    "use the current store if there is one; otherwise stop every copy and run \"hbsign key recover "
    "NAME\"";

// It names no index, since whatever could suggest one may itself be out of date.
inline const std::string recover_unwitnessed =
    "stop every copy and run \"hbsign key recover NAME --to INDEX --end END --no-witness\", with "
    "INDEX beyond every index ever used, by your own records, and END the start of the lowest "
    "range ever split off from this one, or else this range's end";

inline const std::string witness_restored =
    "name the current witness if there is one; otherwise " + recover_unwitnessed;

inline const std::string frozen_by_audit =
    "see \"hbsign log\", find the copy of the key that signed and stop it, then run \"hbsign key "
    "recover NAME --to INDEX\" beyond all that it may have used";

inline const std::string token_went_back =
    "see \"hbsign log\" and stop every copy of the key; if you have the token that signed last, "
    "connect it and run \"hbsign key recover NAME --to INDEX\" beyond all that has been used, and "
    "otherwise retire the key";

inline const std::string reuse_proven =
    "anyone may be able to forge with this key, so replace it; to sign the update that installs "
    "its successor, run \"hbsign key recover NAME --accept-reuse --to INDEX\" beyond all that the "
    "other copy may have used";

}  // namespace remedy

inline Error frozen_in_hsm(const KeyInfo& key) {
  return frozen_error(key, "its token went back, or an audit found an index that the log lacks",
                      remedy::token_went_back);
}

}  // namespace hbsign::state

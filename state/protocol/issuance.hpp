// What a CA must not sign, in view of what its log says that it has signed: a serial number twice,
// or a revocation list that takes back an entry or a number of the last one.
#pragma once

#include "state/store/key.hpp"

namespace hbsign::state {

class Database;
struct KeyRecord;
struct ReservationRecord;

// The body of the last revocation list that the log has under this name. Throws if there is none,
// or if a recovery may have lost a later one.
Bytes last_list(const Key& key, const std::string& issuer);

// Whether the key's holder wrote this reservation's draft.
using DraftCheck = std::function<bool(const ReservationRecord&)>;

// For the items of `order` that are about to get an index. Call it under the key's lock, so that of
// two racing calls the later sees the earlier's reservation. Throws Error.
void check_issuance(Database& database, const KeyRecord& key, const Order& order,
                    const DraftCheck& is_authentic);

}  // namespace hbsign::state

// What a key may sign: only its own formats, nothing in one that passes for another, and nothing
// that the format itself refuses.
#pragma once

#include "state/protocol/request.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

// KeyInfo::formats for a new key that is to be limited to `chosen`.
std::vector<std::string> formats_to_store(std::vector<std::string> chosen);

// Throws Error. Call it under the key's lock, since it may read the log. Without `signs_anew`, the
// order only fetches signatures that were released before.
void check_purpose(Database& database, const KeyRecord& key, const Order& order, bool signs_anew);

// The detail of the `reserve` entry for an item that has passed that check.
std::string purpose_of(const Order& order, std::size_t item);

}  // namespace hbsign::state

// A key that signs from a seed in memory, with its trees cached in the store.
#pragma once

#include "state/secret/signing_key.hpp"
#include "state/store/key.hpp"

namespace hbsign::state {

std::unique_ptr<SigningKey> seed_key(const Key& key, const Secret& seed);

}  // namespace hbsign::state

// Seeds at rest: scrypt and AES-256-GCM, bound to the public key.
#pragma once

#include <functional>
#include <optional>

#include "core/sign/private_key.hpp"
#include "state/keys/key_record.hpp"

namespace hbsign::state {

// Without a passphrase, the seed is kept as it is.
Bytes seal(const sign::PrivateKey& key, const std::optional<Secret>& passphrase);

bool needs_passphrase(const KeyRecord& key);

// Calls `passphrase` only if the key needs one. Throws Error.
sign::PrivateKey unseal(const KeyRecord& key, const std::function<Secret()>& passphrase);

}  // namespace hbsign::state

// Seeds at rest: scrypt and AES-256-GCM, bound to the public key.
#pragma once

#include <functional>
#include <optional>

#include "core/sign/private_key.hpp"
#include "state/keys/key_record.hpp"

namespace hbsign::state {

// Without a passphrase, the seed is kept as it is.
Bytes seal(const sign::PrivateKey& key, const std::optional<Secret>& passphrase);

bool needs_passphrase(ByteView sealed_seed);

// Calls `passphrase` only if the key needs one. Throws Error.
sign::PrivateKey unseal(const KeyRecord& key, const std::function<Secret()>& passphrase);

// A MAC under the seed, for what whoever can only write the store must not be able to make.
Bytes tag(const sign::PrivateKey& key, const std::string& purpose, const Cells& cells);
Bytes hmac(ByteView key, ByteView message);

}  // namespace hbsign::state

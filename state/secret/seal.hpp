// Seeds at rest: scrypt and AES-256-GCM, bound to the public key and to the range's terms.
#pragma once

#include <functional>
#include <optional>

#include "core/sign/private_key.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

// Without a passphrase, the seed is kept as it is.
Bytes seal(const sign::PrivateKey& key, const KeyInfo& range,
           const std::optional<Secret>& passphrase);

bool needs_passphrase(ByteView sealed_seed);
bool has_terms(ByteView sealed_seed);  // Seals of format 1 have none.

// Throws Error unless the seal names the row's formats, range and choice of witness. That it
// truly does is known once it has been unsealed.
void check_terms(const KeyRecord& key);

Error seeds_hidden();

// Calls `passphrase` only if the key needs one. Throws Error.
sign::PrivateKey unseal(const KeyRecord& key, const std::function<Secret()>& passphrase);

// A MAC under the seed, for what whoever can only write the store must not be able to make.
Bytes tag(const sign::PrivateKey& key, const std::string& purpose, const Cells& cells);
Bytes hmac(ByteView key, ByteView message);

}  // namespace hbsign::state

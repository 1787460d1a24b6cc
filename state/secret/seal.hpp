// A key's secrets at rest. They are encrypted under a random data key, together with the public key
// and the range's terms, and typed slots say how to get that data key. docs/store-format.md gives
// the layout.
#pragma once

#include "state/secret/mac_key.hpp"
#include "state/secret/passphrase.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

struct KeySecrets {
  Secret seed;
  MacKey mac;
};

// Without a passphrase, the data key lies in its slot as it is.
Bytes seal(const KeySecrets& secrets, const KeyInfo& range,
           const std::optional<Secret>& passphrase);

// Calls `passphrase` only if the key needs one. Throws Error.
KeySecrets unseal(const KeyRecord& key, const Passphrase& passphrase);

bool needs_passphrase(ByteView sealed_seed);
std::uint64_t format_of_seal(ByteView sealed_seed);  // The first store format that could read it.

// Throws Error unless the seal names the row's formats, range and choice of witness. That it
// truly does is known once it has been unsealed.
void check_terms(const KeyRecord& key);

Error seeds_hidden();

}  // namespace hbsign::state

// A key's secrets at rest. They are encrypted under a random data key, together with the public key
// and the range's terms, and typed slots say how to get that data key. docs/store-format.md gives
// the layout.
#pragma once

#include "state/secret/mac_key.hpp"
#include "state/secret/passphrase.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

inline constexpr const char* seed_signs = "seed";

struct KeySecrets {
  Secret seed;
  MacKey mac;
  std::string signer = seed_signs;
  Lock lock = {};  // Whole, so that a quorum can seal the key anew for those who are absent.
  std::vector<std::string> opened_by = {};  // The custodians who were present.
};

// Under a fresh data key, which `secrets.lock` guards. With an open lock it lies there as it is.
Bytes seal(const KeySecrets& secrets, const KeyInfo& range);
KeySecrets unseal(const KeyRecord& key, const Credentials& credentials);  // Throws Error.

// The one slot of a key in an HSM. The data key lies in the token, and the box holds no seed.
struct HsmSlot {
  std::string uri;
  bool counts;  // Whether the token's count of what is left may be believed.
};
Bytes seal_in_hsm(const HsmSlot& slot, const Secret& data_key, const KeyInfo& range,
                  const MacKey& mac);
KeySecrets unseal_in_hsm(const KeyRecord& key, const std::vector<Secret>& data_keys);  // Any one.

// Throws Error unless this is the key of one of the custodians. It opens nothing.
void check_custodian(const KeyRecord& key, const PassphraseKey& present);

// What a seal says of itself. That it is true is known once it has been unsealed.
bool needs_passphrase(ByteView sealed_seed);
Custody custody_of(ByteView sealed_seed);
std::optional<HsmSlot> hsm_slot_of(ByteView sealed_seed);
Bytes digest_of_seal(ByteView sealed_seed);          // Empty for one from before store format 3.
std::uint64_t format_of_seal(ByteView sealed_seed);  // The first store format that could read it.

// Throws Error unless the seal names the row's formats, range and choice of witness. That it
// truly does is known once it has been unsealed.
void check_terms(const KeyRecord& key);

Error seeds_hidden();

}  // namespace hbsign::state

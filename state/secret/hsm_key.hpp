// A key that signs in an HSM, through PKCS #11. The token chooses each index.
#pragma once

#include "core/support/hooks.hpp"
#include "state/secret/hsm_settings.hpp"
#include "state/secret/seal.hpp"
#include "state/secret/signing_key.hpp"

namespace hbsign::state {

struct OpenedHsmKey {
  KeySecrets secrets;  // With no seed.
  std::unique_ptr<SigningKey> signing_key;
};

// Logs in to the token, and opens the seal with the data key there. Throws Error.
OpenedHsmKey open_hsm_key(const KeyRecord& key, const HsmSlot& slot, const HsmSettings& settings,
                          const Hooks& hooks, const Credentials& credentials);

}  // namespace hbsign::state

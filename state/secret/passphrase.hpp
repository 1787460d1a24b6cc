// How the library asks for passphrases.
#pragma once

#include <functional>
#include <optional>

#include "core/support/secret.hpp"

namespace hbsign::state {

// Asked only if the key is sealed, and only after every check that can be made without it.
using Passphrase = std::function<Secret()>;
using NewPassphrase = std::function<std::optional<Secret>()>;  // Nothing leaves a key unsealed.

// Throws Error for one that is too short to be chosen. An old one of any length still unlocks.
void check_new_passphrase(const std::optional<Secret>& passphrase);

}  // namespace hbsign::state

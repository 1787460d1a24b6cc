// Passphrases: from a file, from the environment, or from a terminal. Never from an argument.
#pragma once

#include <functional>

#include "app/cli/command.hpp"
#include "core/support/secret.hpp"

namespace hbsign::app {

struct PassphraseSource {
  std::string option;
  std::string variable;
};
inline const PassphraseSource usual_source{"--passphrase-file", "HBSIGN_PASSPHRASE"};

// Calls `use` with the way to get the passphrase of the key `name`, and calls it again if a typed
// one was wrong. Throws Error if there is none.
void with_passphrase(const Arguments& arguments, const std::string& name,
                     const std::function<void(const std::function<Secret()>&)>& use);

// One to seal that key with, typed twice at a terminal; or nothing under --no-passphrase.
std::optional<Secret> choose_passphrase(const Arguments& arguments, const std::string& name,
                                        const PassphraseSource& source = usual_source);

Option no_passphrase_option();

}  // namespace hbsign::app

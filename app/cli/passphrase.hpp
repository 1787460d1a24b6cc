// Passphrases: from a file, from the environment, or from a terminal. Never from an argument.
#pragma once

#include "app/cli/command.hpp"
#include "core/support/secret.hpp"

namespace hbsign::app {

struct PassphraseSource {
  std::string option;
  std::string variable;
};
inline const PassphraseSource usual_source{"--passphrase-file", "HBSIGN_PASSPHRASE"};

// The passphrase of the key `name`. Throws Error if there is none.
Secret read_passphrase(const Arguments& arguments, const std::string& name);

// One to seal that key with, typed twice at a terminal; or nothing under --no-passphrase.
std::optional<Secret> choose_passphrase(const Arguments& arguments, const std::string& name,
                                        const PassphraseSource& source = usual_source);

Option no_passphrase_option();

}  // namespace hbsign::app

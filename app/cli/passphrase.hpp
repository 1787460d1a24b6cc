// Passphrases: from a file, from the environment, or from a terminal. Never from an argument.
#pragma once

#include <functional>

#include "app/cli/command.hpp"
#include "state/secret/passphrase.hpp"

namespace hbsign::app {

struct PassphraseSource {
  std::string option;
  std::string variable;
};
inline const PassphraseSource usual_source{"--passphrase-file", "HBSIGN_PASSPHRASE"};

// Calls `use` with the way to get the passphrase or the custodians of the key `name`, and calls it
// again if a typed passphrase was wrong. Throws Error if there is none.
void with_passphrase(const Arguments& arguments, const std::string& name,
                     const std::function<void(const state::Credentials&)>& use);

// The same for a key that --hsm is about to bring into the store.
void with_pin(const Arguments& arguments, const std::string& name,
              const std::function<void(const state::Credentials&)>& use);

bool offers_passphrase(const Arguments& arguments);  // Or names a custodian.

// One to seal that key with, typed twice at a terminal; or nothing under --no-passphrase.
std::optional<Secret> choose_passphrase(const Arguments& arguments, const std::string& name,
                                        const PassphraseSource& source = usual_source);

// A value of --custodian or --add: NAME=FILE, or NAME for one who types.
struct CustodianOption {
  explicit CustodianOption(const std::string& value);
  Secret passphrase(const std::string& key) const;
  Secret new_passphrase(const std::string& key) const;  // Typed twice.

  std::string name;
  std::optional<std::string> file;
};
std::vector<CustodianOption> custodians_of(const Arguments& arguments, const std::string& option);
std::vector<std::string> names_of(const std::vector<CustodianOption>& custodians);

// The custodians whom `adding`, an option's name, and --remove and --quorum ask for.
state::CustodyChange custody_change(const Arguments& arguments, const std::string& adding);
state::Lock changed_lock(const Arguments& arguments, const std::string& adding,
                         const std::string& name, const state::Lock& lock);

// For a new key: the custodians of --custodian, or else as choose_passphrase(). It checks the
// options at once, and asks nobody until the result is called.
state::NewPassphrase choose_lock(const Arguments& arguments, const std::string& name);

inline const Option quorum_option{"--quorum", "N",
                                  "How many of the custodians must be present to open the key"};
inline const Option no_passphrase_option{
    "--no-passphrase", "", "Keep the seed unsealed: whoever reads the store can sign"};

}  // namespace hbsign::app

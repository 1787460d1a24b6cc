#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "state/keys/seal.hpp"
#include "state/keys/upkeep.hpp"

namespace hbsign::app {
namespace {

int run_passwd(const Arguments& arguments) {
  state::Store store = open_store(arguments);
  const state::KeyRecord key = store.key(arguments.required("NAME"));
  const sign::PrivateKey secret = unseal(arguments, key);
  const std::optional<Secret> passphrase =
      choose_passphrase(arguments, key.name, {"--new-passphrase-file", "HBSIGN_NEW_PASSPHRASE"});
  state::reseal_key(store, key, state::seal(secret, passphrase));
  if (!store.database().purge() && passphrase) {
    warn(std::string{"the database's files, write-ahead log and backups may still hold the "} +
         (state::needs_passphrase(key) ? "seed under its old passphrase" : "unsealed seed"));
  }
  report({{"key", key.name}, {"sealed", passphrase.has_value()}},
         {"Key " + in_quotes(key.name) + (passphrase ? " has a new passphrase" : " is unsealed")});
  return 0;
}

}  // namespace

Command key_passwd_command() {
  return {
      "key passwd",
      "Change, set or remove a key's passphrase",
      "Bundles and copies of the store that exist already keep the old one.",
      {key_name_argument(),
       {"--new-passphrase-file", "FILE",
        "Read the new passphrase from this file (default: $HBSIGN_NEW_PASSPHRASE, or a prompt)"},
       no_passphrase_option()},
      {"hbsign key passwd release",
       "hbsign key passwd release --passphrase-file old.txt --new-passphrase-file new.txt"},
      run_passwd};
}

}  // namespace hbsign::app

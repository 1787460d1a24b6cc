#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_passwd(const Arguments& arguments) {
  const std::vector<state::Key> ranges = chosen_ranges(arguments);
  const state::KeyInfo& key = ranges.front().info();
  const state::Session session = unlock(arguments, ranges.front());
  const std::optional<Secret> passphrase =
      choose_passphrase(arguments, key.name, {"--new-passphrase-file", "HBSIGN_NEW_PASSPHRASE"});

  // The named range comes last, so that after a failure the same command covers the rest.
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range)
    state::change_passphrase(session, *range, passphrase);
  if (passphrase && !state::purge_old_seals(ranges.front())) {
    warn(std::string{"the server's files, write-ahead log and backups may still hold the "} +
         (key.sealed == true ? "seed under its old passphrase" : "unsealed seed"));
  }
  report_ranges(
      ranges, {{"key", key.name}, {"sealed", passphrase.has_value()}},
      {"Key " + in_quotes(key.name) + (passphrase ? " has a new passphrase" : " is unsealed")});
  return 0;
}

}  // namespace

Command key_passwd_command() {
  return {
      "key passwd",
      "Change, set or remove a key's passphrase",
      "It covers every range of the key in this store. Other stores, bundles and copies of the "
      "store that exist already keep the old one.",
      {key_name_argument(),
       {"--new-passphrase-file", "FILE",
        "Read the new passphrase from this file (default: $HBSIGN_NEW_PASSPHRASE, or a prompt)"},
       no_passphrase_option(),
       {"--all-ranges", "", "Cover every range of the key in this store (the default)",
        Takes::nothing},
       {"--this-range", "", "Leave the key's other ranges in this store as they are",
        Takes::nothing}},
      {"hbsign key passwd release",
       "hbsign key passwd release --passphrase-file old.txt --new-passphrase-file new.txt"},
      run_passwd};
}

}  // namespace hbsign::app

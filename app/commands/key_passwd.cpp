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
  bool purged = false;
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range)
    purged = session.change_passphrase(*range, passphrase);
  if (!purged && passphrase) {
    warn(std::string{"the database's files, write-ahead log and backups may still hold the "} +
         (key.sealed == true ? "seed under its old passphrase" : "unsealed seed"));
  }
  Fields fields{{"key", key.name}, {"sealed", passphrase.has_value()}};
  report_ranges(ranges, "with its seed sealed as before", fields);
  report(fields,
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
       no_passphrase_option(),
       all_ranges_option()},
      {"hbsign key passwd release",
       "hbsign key passwd release --passphrase-file old.txt --new-passphrase-file new.txt"},
      run_passwd};
}

}  // namespace hbsign::app

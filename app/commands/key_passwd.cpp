#include "app/cli/changes.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_passwd(const Arguments& arguments) {
  const state::Author author = author_from(arguments);
  const std::vector<state::Key> ranges = chosen_ranges(arguments);
  const state::KeyInfo& key = ranges.front().info();
  state::require_seed(key, state::NeedsSeed::resealing);
  if (key.custody.quorum > 0 && !arguments.has("--no-custodians")) {
    throw Error{Failure::usage, "key " + in_quotes(key.name) + " is " + key.describe_lock(),
                "\"hbsign key custodians\" with --remove and --add of one name changes that "
                "custodian's passphrase; to do without custodians, add --no-custodians"};
  }
  const state::Session session = unlock(arguments, ranges.front());
  const state::Lock lock{
      choose_passphrase(arguments, key.name, {"--new-passphrase-file", "HBSIGN_NEW_PASSPHRASE"})};
  reseal_ranges(session, ranges, lock, author);
  report_ranges(
      ranges, {{"key", key.name}, {"sealed", !lock.is_open()}},
      {"Key " + in_quotes(key.name) + (lock.is_open() ? " is unsealed" : " has a new passphrase")});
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
       note_option(),
       {"--no-custodians", "", "Take the key from its custodians, a quorum of whom must open it"},
       {"--all-ranges", "", "Cover every range of the key in this store (the default)"},
       {"--this-range", "", "Leave the key's other ranges in this store as they are"}},
      {"hbsign key passwd release",
       "hbsign key passwd release --passphrase-file old.txt --new-passphrase-file new.txt"},
      run_passwd};
}

}  // namespace hbsign::app

// `key passwd` and `key custodians`, which both seal a key anew.
#include "app/cli/changes.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

// Seals the ranges under `lock`, and rids the store of their old seals.
void reseal_ranges(const state::Session& session, const std::vector<state::Key>& chosen,
                   const state::Lock& lock, const state::Author& author) {
  // The named range comes last, so that after a failure the same command covers the rest.
  for (auto range = chosen.rbegin(); range != chosen.rend(); ++range)
    state::change_lock(session, *range, lock, author);
  if (!lock.is_open() && !state::purge_old_seals(chosen.front())) {
    warn(std::string{"the server's files, write-ahead log and backups may still hold the "} +
         (session.lock().is_open() ? "unsealed seed" : "seed under its old seal"));
  }
}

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

int run_custodians(const Arguments& arguments) {
  if (!arguments.has("--add") && !arguments.has("--remove") && !arguments.has("--quorum")) {
    throw Error{Failure::usage, "no change of custodians was asked for",
                "give --add, --remove or --quorum; \"hbsign status NAME\" lists the custodians"};
  }
  const state::Author author = author_from(arguments);
  const std::vector<state::Key> ranges = chosen_ranges(arguments);
  const state::KeyInfo& key = ranges.front().info();
  state::require_seed(key, state::NeedsSeed::resealing);
  custody_change(arguments, "--add").applied_to(key.custody);  // Before anyone has typed.
  const state::Session session = unlock(arguments, ranges.front());
  const state::Lock lock = changed_lock(arguments, "--add", key.name, session.lock());
  try {
    reseal_ranges(session, ranges, lock, author);
  } catch (const Error& error) {
    if (error.failure() != Failure::retry) throw;
    throw error.with_hint(
        "if \"hbsign status\" shows the new custodians, repeat it with them and only --quorum");
  }

  const state::Custody custody = lock.custody();
  report_ranges(ranges,
                {{"key", key.name},
                 {"sealed", true},
                 {"custodians", custody.names()},
                 {"quorum", custody.quorum}},
                {"Key " + in_quotes(key.name) + " is now opened by any " + custody.in_words(),
                 "  Bundles and copies of the store that exist already open as they did before"});
  return 0;
}

const Option this_range_option{"--this-range", "",
                               "Leave the key's other ranges in this store as they are"};

}  // namespace

Command key_passwd_command() {
  return {
      "key passwd",
      "Change, set or remove a key's passphrase",
      "It covers every range of the key in this store. Other stores, bundles and copies of the "
      "store that exist already keep the old one.",
      {key_name_argument,
       {"--new-passphrase-file", "FILE",
        "Read the new passphrase from this file (default: $HBSIGN_NEW_PASSPHRASE, or a prompt)"},
       no_passphrase_option,
       note_option,
       {"--no-custodians", "", "Take the key from its custodians, a quorum of whom must open it"},
       {"--all-ranges", "", "Cover every range of the key in this store (the default)"},
       this_range_option},
      {"hbsign key passwd release",
       "hbsign key passwd release --passphrase-file old.txt --new-passphrase-file new.txt"},
      run_passwd};
}

Command key_custodians_command() {
  return {"key custodians",
          "Give a key to custodians, or change them or their quorum",
          "The key must be opened as it is now: by its passphrase, or by a quorum, each named with "
          "--custodian. The other custodians need not be present, and keep their passphrases. To "
          "change a custodian's passphrase, remove and add that name.",
          {key_name_argument,
           {"--add", "NAME[=FILE]",
            "A new custodian, whose passphrase is in FILE or is typed twice", Takes::many},
           {"--remove", "NAME", "A custodian who leaves", Takes::many},
           quorum_option,
           note_option,
           this_range_option},
          {"hbsign key custodians root --add ann --add bob --add eve --quorum 2",
           "hbsign key custodians root --add joe --remove bob --custodian ann --custodian eve"},
          run_custodians};
}

}  // namespace hbsign::app

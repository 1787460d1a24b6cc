#include "app/cli/changes.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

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

}  // namespace

Command key_custodians_command() {
  return {"key custodians",
          "Give a key to custodians, or change them or their quorum",
          "The key must be opened as it is now: by its passphrase, or by a quorum, each named with "
          "--custodian. The other custodians need not be present, and keep their passphrases. To "
          "change a custodian's passphrase, remove and add that name.",
          {key_name_argument(),
           {"--add", "NAME[=FILE]",
            "A new custodian, whose passphrase is in FILE or is typed twice", Takes::many},
           {"--remove", "NAME", "A custodian who leaves", Takes::many},
           quorum_option(),
           note_option(),
           {"--this-range", "", "Leave the key's other ranges in this store as they are"}},
          {"hbsign key custodians root --add ann --add bob --add eve --quorum 2",
           "hbsign key custodians root --add joe --remove bob --custodian ann --custodian eve"},
          run_custodians};
}

}  // namespace hbsign::app

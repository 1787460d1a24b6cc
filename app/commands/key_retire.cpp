#include "app/cli/changes.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

// Nothing may keep a key from being retired, so it asks nobody who was not named, and goes on if
// the key does not open.
state::Author vouched_if_offered(const Arguments& arguments, const state::Key& key,
                                 const state::Author& author) try {
  if (key.info().sealed != false && !offers_passphrase(arguments)) return author;
  return unlock(arguments, key).vouch_for(author);
} catch (const Error& error) {
  if (error.failure() == Failure::interrupted) throw;
  warn(std::string{"who retires the key will be unproven in its log: "} + error.what());
  return author;
}

int run_retire(const Arguments& arguments) {
  const state::Author author = author_from(arguments);
  const std::vector<state::Key> ranges = chosen_ranges(arguments);
  if (ranges.size() > 1 && !arguments.has("--all-ranges")) {
    throw Error{Failure::usage,
                "the same key is also in this store as " + in_quotes(ranges[1].info().name),
                "add --all-ranges to retire the key, or --this-range to let the others sign on"};
  }
  std::uint64_t remaining = 0;
  for (const state::Key& range : ranges) remaining += range.info().remaining();
  confirm_loss(arguments, ranges.front().info().name, [&] { return remaining; });
  const state::Author holder = vouched_if_offered(arguments, ranges.front(), author);

  Json fields;
  std::vector<std::string> lines;
  for (const state::Key& range : ranges) {
    const state::KeyInfo key = state::retire(range, holder);
    if (fields.empty()) fields = key_fields(key);
    lines.push_back("Retired key " + in_quotes(key.name));
  }
  fields["state"] = "retired";
  report_ranges(ranges, fields, lines);
  return 0;
}

}  // namespace

Command key_retire_command() {
  return {"key retire",
          "Stop a key from signing, for good",
          "Voids pending reservations. The public key and the log stay. Ranges that were split off "
          "are retired in their own stores. It needs no passphrase, but with one the log proves "
          "who did it.",
          {key_name_argument,
           {"--all-ranges", "", "Retire every range of the key in this store"},
           {"--this-range", "", "Retire only this one, if the store has several"},
           note_option,
           yes_option},
          {"hbsign key retire release-2025"},
          run_retire};
}

}  // namespace hbsign::app

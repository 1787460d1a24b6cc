#include "app/cli/changes.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_pin(const Arguments& arguments) {
  const state::Author author = author_from(arguments);
  const state::Key key = named_key(arguments);
  const bool pinned = state::pin(unlock(arguments, key), author);
  report({{"key", key.info().name}, {"pinned", pinned}},
         {"Key " + in_quotes(key.info().name) + (pinned ? " is pinned" : " is not pinned")});
  if (pinned) note("a backup of the witness from before it was pinned must never be restored");
  return 0;
}

}  // namespace

Command key_pin_command() {
  return {"key pin",
          "Give a key of an earlier release its pin, and its witness the log, now",
          "A key's next change does the same. A pin ties the witness's record to the very file or "
          "row that holds it, so that a restore of the witness is noticed.",
          {key_name_argument, note_option},
          {"hbsign key pin release"},
          run_pin};
}

}  // namespace hbsign::app

#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_pin(const Arguments& arguments) {
  const state::Key key = named_key(arguments);
  const bool pinned = state::pin(key);
  report({{"key", key.info().name}, {"pinned", pinned}},
         {"Key " + in_quotes(key.info().name) + (pinned ? " is pinned" : " is not pinned")});
  if (pinned) note("backups from before now are not pinned, so destroy them");
  return 0;
}

}  // namespace

Command key_pin_command() {
  return {"key pin",
          "Make a key notice when its witness is restored or copied",
          "Ties the witness's record to the very file that holds it. Keys made with the default "
          "witness, and those with a PostgreSQL witness, are pinned already. After moving a pinned "
          "witness, run \"hbsign key recover NAME --moved\".",
          {key_name_argument()},
          {"hbsign key pin release"},
          run_pin};
}

}  // namespace hbsign::app

#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_retire(const Arguments& arguments) {
  const state::KeyStatus status = named_key(arguments).retire();
  if (status.frozen) {
    warn(
        "this store disagrees with its witness, so only its own copy of the key is retired; "
        "if --witness was wrong, run this again with the right one");
  }
  Fields fields = key_fields(status.key);
  fields.emplace_back("state", status.state());
  report(fields, {"Retired key " + in_quotes(status.key.name)});
  return 0;
}

}  // namespace

Command key_retire_command() {
  return {"key retire",
          "Stop a key from signing, for good",
          "Voids pending reservations. The public key and the log stay. Ranges that were split off "
          "are\nretired in their own stores.",
          {key_name_argument()},
          {"hbsign key retire release-2025"},
          run_retire};
}

}  // namespace hbsign::app

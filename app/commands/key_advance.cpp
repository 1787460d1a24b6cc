#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_advance(const Arguments& arguments) {
  const std::uint64_t to = arguments.number("--to").value();
  const state::KeyInfo key = state::advance(named_key(arguments), to);
  report(key_fields(key), {"Key " + in_quotes(key.name) + " now has " +
                           describe_range(key.next_index, key.end_index)});
  warn_of_risks(key);
  return 0;
}

}  // namespace

Command key_advance_command() {
  return {"key advance",
          "Skip indices",
          "Gives up every unused index below INDEX. This cannot be undone.",
          {key_name_argument(), {"--to", "INDEX", "The next index to use", Takes::one, true}},
          {"hbsign key advance release --to 1024"},
          run_advance};
}

}  // namespace hbsign::app

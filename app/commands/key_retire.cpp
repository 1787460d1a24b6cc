#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_retire(const Arguments& arguments) {
  const std::vector<state::Key> ranges = chosen_ranges(arguments);
  if (ranges.size() > 1 && !arguments.has("--all-ranges")) {
    throw Error{Failure::usage,
                "the same key is also in this store as " + in_quotes(ranges[1].info().name),
                "add --all-ranges to retire the key, or --this-range to let the others sign on"};
  }
  Fields fields;
  std::vector<std::string> lines;
  for (const state::Key& range : ranges) {
    const state::KeyInfo key = state::retire(range);
    if (fields.empty()) fields = key_fields(key);
    lines.push_back("Retired key " + in_quotes(key.name));
  }
  fields.emplace_back("state", std::string{"retired"});
  report_ranges(ranges, fields, lines);
  return 0;
}

}  // namespace

Command key_retire_command() {
  return {"key retire",
          "Stop a key from signing, for good",
          "Voids pending reservations. The public key and the log stay. Ranges that were split off "
          "are\nretired in their own stores.",
          {key_name_argument(),
           {"--all-ranges", "", "Retire every range of the key in this store", Takes::nothing},
           {"--this-range", "", "Retire only this one, if the store has several", Takes::nothing}},
          {"hbsign key retire release-2025"},
          run_retire};
}

}  // namespace hbsign::app

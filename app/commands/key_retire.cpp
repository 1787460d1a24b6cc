#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_retire(const Arguments& arguments) {
  const std::vector<state::Key> ranges = chosen_ranges(arguments);
  Fields fields;
  std::vector<std::string> lines;
  for (const state::Key& range : ranges) {
    const state::KeyStatus status = range.retire();
    if (status.frozen) {
      warn("this store disagrees with its witness, so only its own copy of " +
           in_quotes(status.key.name) +
           " is retired; if --witness was wrong, run this again with the right one");
    }
    if (fields.empty()) fields = key_fields(status.key);
    lines.push_back("Retired key " + in_quotes(status.key.name));
  }
  fields.emplace_back("state", std::string{"retired"});
  report_ranges(ranges, "which this command left as it was", fields);
  report(fields, lines);
  return 0;
}

}  // namespace

Command key_retire_command() {
  return {"key retire",
          "Stop a key from signing, for good",
          "Voids pending reservations. The public key and the log stay. Ranges that were split off "
          "are\nretired in their own stores.",
          {key_name_argument(), all_ranges_option()},
          {"hbsign key retire release-2025"},
          run_retire};
}

}  // namespace hbsign::app

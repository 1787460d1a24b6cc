#include "app/cli/changes.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_advance(const Arguments& arguments) {
  const std::uint64_t to = arguments.number("--to").value();
  const state::Author author = author_from(arguments);
  const state::Key range = named_key(arguments);
  const state::KeyInfo& now = range.info();
  const bool in_range = now.next_index <= to && to - now.next_index <= now.remaining();
  confirm_loss(arguments, now.name, [&] { return in_range ? to - now.next_index : 0; });
  const state::KeyInfo key = state::advance(unlock(arguments, range), to, author);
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
          {key_name_argument,
           {"--to", "INDEX", "The next index to use", Takes::one, true},
           note_option,
           yes_option},
          {"hbsign key advance release --to 1024"},
          run_advance};
}

}  // namespace hbsign::app

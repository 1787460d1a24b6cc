#include <algorithm>

#include "app/cli/signers.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

void for_each_status(const Arguments& arguments, const Remote::Visit& visit) {
  const std::optional<std::string> name = arguments.text("NAME");
  if (uses_server(arguments)) {
    return remote_from(arguments).get(name ? Remote::path_of_key(*name) : "/v1/keys", visit);
  }
  const state::Store store = open_store(arguments);
  for (const state::Key& key : name ? std::vector{store.key(*name)} : store.keys()) {
    visit(status_fields(key.status()));
  }
}

// A retired key troubles only those who ask for it.
int code_for_check(const Json& status, bool named) {
  if (member(status, "state") == "retired") return named ? static_cast<int>(Failure::exhausted) : 0;
  if (member(status, "state") == "frozen" || member(status, "reused") == true)
    return static_cast<int>(Failure::unsafe);
  if (member(status, "state") == "locked") return static_cast<int>(Failure::retry);
  return member(status, "low") == true ? static_cast<int>(Failure::exhausted) : 0;
}

std::vector<std::string> status_row(const Json& status) {
  const bool low = member(status, "state") == "active" && member(status, "low") == true;
  return {text_in(status, "key"),
          text_in(status, "state") + (low ? ", low" : "") +
              (member(status, "reused") == true ? ", reused" : ""),
          std::to_string(whole_in(status, "next_index")),
          std::to_string(whole_in(status, "remaining")), text_in(status, "params")};
}

int run_status(const Arguments& arguments) {
  const bool named = arguments.has("NAME");
  std::vector<std::vector<std::string>> table{{"KEY", "STATE", "NEXT", "REMAINING", "PARAMS"}};
  int worst = 0;
  for_each_status(arguments, [&](const Json& status) {
    worst = std::max(worst, code_for_check(status, named));
    table.push_back(status_row(status));
    if (!named) return report(status, {});
    report(status);
    warn_of_risks(status);
  });
  if (!named) report_table(table);
  return arguments.has("--check") ? worst : 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show each key's state and how many signatures it has left",
          "A key is active, exhausted, frozen or retired, and low in the last tenth of its range. "
          "With NAME it also says why a key is frozen. It changes nothing and needs no passphrase.",
          with_server_options({{"NAME", "", "One key, in full (default: all)"},
                               {"--check", "",
                                "Exit with 3 if a key is low or exhausted, 4 if one is frozen, and "
                                "6 if a service has one locked"}}),
          {"hbsign status", "hbsign status release --json", "hbsign status --check --quiet"},
          run_status};
}

}  // namespace hbsign::app

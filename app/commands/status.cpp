#include "app/cli/hints.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

Fields status_fields(const state::KeyStatus& status) {
  const state::KeyInfo& key = status.key;
  Fields fields = key_fields(key);
  fields.insert(fields.end(),
                {{"state", status.state()},
                 {"low", key.running_low()},
                 {"witnessed", key.witnessed},
                 {"pinned", status.pinned},
                 {"reused", key.reuse != state::Reuse::none},
                 {"formats", key.formats.empty() ? std::vector<std::string>{"all"} : key.formats}});
  if (key.sealed) fields.emplace_back("sealed", *key.sealed);
  if (status.frozen && status.testimony) {
    fields.emplace_back("witness_next_index", status.testimony->next_index);
    fields.emplace_back("witness_end_index", status.testimony->end_index);
  }
  if (status.frozen) {
    fields.emplace_back("reason", std::string{status.frozen->what()});
    fields.emplace_back("remedy", hint_for(*status.frozen));
  }
  return fields;
}

int run_status(const Arguments& arguments) {
  const state::Store store = open_store(arguments);
  if (const auto name = arguments.text("NAME")) {
    const state::KeyStatus status = store.key(*name).status();
    report(status_fields(status));
    warn_of_risks(status.key);
    return 0;
  }

  std::vector<std::vector<std::string>> table{{"KEY", "STATE", "NEXT", "REMAINING", "PARAMS"}};
  for (const state::Key& listed : store.keys()) {
    const state::KeyStatus status = listed.status();
    const state::KeyInfo& key = status.key;
    const bool low = status.state() == "active" && key.running_low();
    report(status_fields(status), {});
    table.push_back({key.name,
                     status.state() + (low ? ", low" : "") +
                         (key.reuse != state::Reuse::none ? ", reused" : ""),
                     std::to_string(key.next_index), std::to_string(key.remaining()),
                     key.parameters.name()});
  }
  report_table(table);
  return 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show each key's state and how many signatures it has left",
          "A key is active, exhausted, frozen or retired, and low in the last tenth of its range.\n"
          "With NAME it also says why a key is frozen. It changes nothing and needs no passphrase.",
          {{"NAME", "", "One key, in full (default: all)"}},
          {"hbsign status", "hbsign status release --json"},
          run_status};
}

}  // namespace hbsign::app

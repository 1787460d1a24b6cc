#include <unistd.h>

#include <algorithm>

#include <nlohmann/json.hpp>
#include "app/cli/exported_log.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/log_options.hpp"
#include "app/cli/output.hpp"
#include "app/cli/signers.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/evidence_text.hpp"
#include "core/support/numbers.hpp"
#include "state/log/log_lines.hpp"

namespace hbsign::app {
namespace {

// Either reader checks the chain.
LogReader log_reader(const Arguments& arguments, const std::string& name) {
  if (!uses_server(arguments)) return stored_log(open_store(arguments).key(name));
  return
      [remote = std::make_shared<Remote>(remote_from(arguments)), name](const VisitEntry& visit) {
        state::LogChain chain{remote->key(name).fingerprint()};
        remote->get(Remote::path_of_key(name) + "/log",
                    [&](const Json& line) { visit(chain.add(line), chain.range_id()); });
      };
}

std::vector<std::string> key_names(const Arguments& arguments) {
  if (const auto name = arguments.text("NAME")) return {*name};
  std::vector<std::string> names;
  if (uses_server(arguments)) {
    remote_from(arguments).get("/v1/keys", [&](const Json& status) {
      names.push_back(text_at(status, "key").value_or(""));
    });
  } else {
    for (const state::Key& key : open_store(arguments).keys()) names.push_back(key.info().name);
  }
  return names;
}

std::string log_row(const std::string& number, const std::string& time, const std::string& event) {
  const auto padded = [](const std::string& text, std::size_t width) {
    return text + std::string(width - std::min(width, text.size()) + 2, ' ');
  };
  return padded(number, 5) + padded(time, 20) + padded(event, 7);
}

// Whoever writes the store can add entries, so no text in one may pass for the name of an author.
std::string describe_author(const state::LogEntry& entry, const Json& evidence) {
  if (member(evidence, "by").is_null()) {
    const bool stray = !entry.detail.empty() &&
                       (entry.event == state::event::sign || entry.detail.starts_with("by"));
    return stray ? "note " + in_safe_quotes(entry.detail) : entry.detail;
  }
  std::string text = "by " + describe_by(member(evidence, "by"));
  if (!text_at(evidence, "mac")) text += " (unproven)";
  const char* separator = "  custodians ";
  for (const Json& name : list_at(evidence, "custodians"))
    text += std::exchange(separator, ", ") + in_safe_quotes(as_text(name).value_or(""));
  if (const auto note = text_at(evidence, "note")) text += "  note " + in_safe_quotes(*note);
  if (const auto change = text_at(evidence, "change")) text += "  " + *change;
  if (member(evidence, "older_seal") == true) text += ", with an older seal";
  return text;
}

std::string describe_entry(const state::LogEntry& entry) {
  const Json evidence = entry.record();
  std::string text = log_row(std::to_string(entry.sequence), utc_text(entry.time_us), entry.event);
  if (entry.count != 0) text += describe_range(entry.index, entry.index + entry.count) + "  ";
  if (!entry.sha256.empty()) {
    text += in_safe_quotes(entry.file) + describe_image(evidence) + "  sha256 " +
            to_hex(entry.sha256) + "  ";
  }
  if (!entry.request_id.empty()) text += "request " + in_safe_quotes(entry.request_id) + "  ";
  text += describe_author(entry, evidence);
  for (const Json& approver : list_at(evidence, "approved_by")) {
    text += "  approved by " + in_quotes(as_text(approver).value_or(""));
  }
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

int run_export(const Arguments& arguments) {
  for (const char* filter : {"--event", "--request-id", "--index", "--since", "--until"}) {
    if (arguments.has(filter))
      throw Error{Failure::usage, "an export is the whole log", "leave the filters out"};
  }
  const LogReader read = log_reader(arguments, arguments.required("NAME"));
  const Output output{arguments.required("--export"), Content::text, arguments.has("--force")};
  output.refuse_if_input(arguments);
  output.refuse_if_blocked();
  const auto [entries, head] = export_log(read, output);
  report({{"key", arguments.required("NAME")},
          {"log_file", output.path()},
          {"log_entries", entries},
          {"head", head}},
         {"Wrote " + std::to_string(entries) + " log entries to " + in_quotes(output.path()),
          "  head " + head,
          "Anyone can redo a chain of hashes, so the head must reach the auditor another way."});
  return 0;
}

int run_log(const Arguments& arguments) {
  if (arguments.has("--export")) return run_export(arguments);
  const std::vector<std::string> events = arguments.all("--event");
  const std::optional<std::string> request = arguments.text("--request-id");
  const std::optional<std::uint64_t> index = arguments.number("--index");
  const state::Period period = period_from(arguments);
  const bool named = arguments.has("NAME");
  std::vector<std::string> lines;
  // Scripts count on a line for each entry.
  if (isatty(STDOUT_FILENO) != 0)
    lines.push_back((named ? "" : "KEY  ") + log_row("ENTRY", "TIME", "EVENT") + "WHAT");
  const ManyResults buffered;
  for (const std::string& name : key_names(arguments)) {
    log_reader(arguments, name)([&](const state::LogEntry& entry, const std::string& range_id) {
      stop_if_interrupted();
      if ((!events.empty() && std::ranges::count(events, entry.event) == 0) ||
          (request && entry.request_id != *request) || !period.covers(entry) ||
          (index && (*index < entry.index || *index - entry.index >= entry.count))) {
        return;
      }
      // Only what will be shown is made.
      Json line;
      if (report_style().json) {
        line = log_line(entry, range_id);
        if (!named) line["key"] = name;
      } else {
        lines.push_back((named ? "" : name + "  ") + describe_entry(entry));
      }
      report(line, lines);
      lines.clear();
    });
  }
  return 0;
}

}  // namespace

Command log_command() {
  return {"log",
          "List everything that a key has done",
          "Oldest first. Each entry is chained to the one before; the list stops with exit 4 where "
          "the chain breaks. \"hbsign audit --log\" checks an export with no store.",
          with_server_options(
              {{"NAME", "", "The key's name (default: every key)"},
               {.name = "--event",
                .value_name = "EVENT",
                .help = "Only entries of this kind; may be repeated",
                .takes = Takes::many,
                .choices = {state::event::all.begin(), state::event::all.end()}},
               {"--request-id", "ID", "Only the entries of this request"},
               {"--index", "N", "Only the entries that concern this index"},
               since_option,
               until_option,
               {"--export", "FILE", "Write the whole log for an auditor, and report its head"},
               force_option}),
          {"hbsign log release", "hbsign log release --event sign --json",
           "hbsign log release --export release.log"},
          run_log};
}

}  // namespace hbsign::app

#include <array>
#include <ctime>

#include "app/cli/interrupt.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

// RFC 3339, in UTC.
std::string time_of(const state::LogEntry& entry) {
  const auto seconds = static_cast<std::time_t>(entry.time_us / 1000000);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

void show(const state::LogEntry& entry) {
  stop_if_interrupted();
  const std::string time = time_of(entry);
  Fields fields{{"sequence", entry.sequence},
                {"time", time},
                {"time_us", entry.time_us},
                {"event", entry.event}};
  std::string line = std::to_string(entry.sequence) + "  " + time + "  " + entry.event;
  if (entry.count != 0) {
    fields.insert(fields.end(), {{"index", entry.index}, {"count", entry.count}});
    line += "  " + describe_range(entry.index, entry.index + entry.count);
  }
  if (!entry.sha256.empty()) {
    fields.insert(fields.end(), {{"file", entry.file}, {"sha256", to_hex(entry.sha256)}});
    line += "  " + in_quotes(entry.file) + "  sha256 " + to_hex(entry.sha256);
  }
  if (!entry.request_id.empty()) fields.emplace_back("request_id", entry.request_id);
  if (!entry.detail.empty()) {
    fields.emplace_back("detail", entry.detail);
    line += "  " + entry.detail;
  }
  if (!entry.evidence.empty()) fields.emplace_back("evidence", to_hex(entry.evidence));
  fields.insert(fields.end(),
                {{"previous", to_hex(entry.previous)}, {"hash", to_hex(entry.hash())}});
  report(fields, {line});
}

int run_log(const Arguments& arguments) {
  named_key(arguments).read_log(show);
  return 0;
}

}  // namespace

Command log_command() {
  return {"log",
          "List everything that a key has done",
          "Oldest first. Each entry is chained to the one before; the list stops with exit 4 where "
          "the\nchain breaks.",
          {key_name_argument()},
          {"hbsign log release", "hbsign log release --json"},
          run_log};
}

}  // namespace hbsign::app

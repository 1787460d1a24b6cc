#include "app/cli/sign_request.hpp"

#include <nlohmann/json.hpp>

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "app/cli/format_options.hpp"
#include "app/cli/input.hpp"
#include "app/cli/report.hpp"

namespace hbsign::app {
namespace {

constexpr std::size_t max_request_id = 256;

void require(bool holds, const std::string& cause, const std::string& hint) {
  if (!holds) throw Error{Failure::usage, cause, hint};
}

std::optional<state::Tuning> tuning_from(const Arguments& arguments) {
  const std::optional<std::uint64_t> bits = arguments.number("--tune", 0, max_tune);
  const std::optional<double> seconds = arguments.duration("--tune-time");
  require(!bits || !seconds, "--tune contradicts --tune-time", "give only one");
  require(!arguments.has("--export-job") || !arguments.has("--results"),
          "--export-job contradicts --results", "export first, then finish in a second call");
  for (const std::string option : {"--export-job", "--results"}) {
    if (!arguments.has(option)) continue;
    require(bits.has_value(), option + " needs --tune", "add --tune T, the same in both calls");
    require(arguments.all("FILE").size() == 1, "a job covers one file", "sign them one by one");
  }
  for (const std::string option : {"--export-job", "--results", "--accept-best"}) {
    require(!arguments.has(option) || arguments.has("--request-id"), option + " needs --request-id",
            "give both calls the same id, which ties them to one index");
  }
  if (!bits && !seconds) {
    require(!arguments.has("--tune-in") && !arguments.has("--accept-best"),
            "--tune-in and --accept-best are for tuned signing", "add --tune or --tune-time");
    return std::nullopt;
  }
  std::vector<state::ResultFile> results;
  for (const std::string& path : arguments.all("--results")) {
    results.push_back({path, read_text(path, "search result", state::max_result_file)});
  }
  return state::Tuning{arguments.text("--tune-in") == "randomizer" ? CounterPlace::randomizer
                                                                   : CounterPlace::message,
                       std::uint64_t{1} << bits.value_or(max_tune), seconds,
                       arguments.has("--accept-best"), std::move(results)};
}

}  // namespace

Option request_id_option() {
  return {"--request-id", "ID", "Make the call repeatable: a retry gets the same signature back"};
}

Option dry_run_option() {
  return {"--dry-run", "", "Make every check and say what would be written, but spend no index",
          Takes::nothing};
}

std::vector<Option> tuning_options() {
  return {
      {"--tune", "T", "Try 2^T counters and sign the one that verifies fastest"},
      {"--tune-time", "TIME", "Try counters for this long, such as 30s or 5m"},
      {.name = "--tune-in",
       .value_name = "PLACE",
       .help = "Where the counter goes (default: message); randomizer is for LMS and up to 1 KiB",
       .choices = {"message", "randomizer"}},
      {"--accept-best", "", "Finish an interrupted or partly sharded search with its best so far",
       Takes::nothing},
      {"--export-job", "FILE", "Reserve an index, write the search as a job, and stop"},
      {"--results", "FILE", "Finish with the results of an exported job; once for each shard",
       Takes::many},
  };
}

std::string request_id_from(const Arguments& arguments) {
  const std::optional<std::string> id = arguments.text("--request-id");
  require(!id || (!id->empty() && id->size() <= max_request_id),
          id == "" ? "--request-id is empty" : "--request-id is too long",
          "give 1 to " + std::to_string(max_request_id) + " bytes; is its variable set?");
  return id.value_or("");
}

std::string local_evidence() {
  const passwd* const user = getpwuid(geteuid());
  utsname system{};
  uname(&system);
  const Fields by{{"user", user != nullptr ? user->pw_name : std::to_string(geteuid())},
                  {"host", std::string{system.nodename}}};
  return json_line(Json::object({{"by", json_of(by)}}));
}

state::Request request_from(const Arguments& arguments) {
  return {.id = request_id_from(arguments),
          .format = format_from(arguments),
          .options = format_options_from(arguments),
          .tuning = tuning_from(arguments)};
}

}  // namespace hbsign::app

#include "app/cli/store_access.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "app/cli/passphrase.hpp"
#include "core/support/url.hpp"
#include "formats/envelope.hpp"

namespace hbsign::app {
namespace {

std::optional<state::Store> store_in_use;

// By the XDG Base Directory Specification, which ignores relative paths.
std::string user_directory(const char* variable, const char* below_home,
                           const std::string& option) {
  const char* const chosen = std::getenv(variable);
  if (chosen != nullptr && *chosen == '/') return std::string{chosen} + "/hbsign/";
  const char* const home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return std::string{home} + below_home + "/hbsign/";
  throw Error{Failure::usage, option + " has no default, because HOME is not set",
              "give " + option};
}

std::string store_given(const Arguments& arguments) {
  if (const auto given = arguments.text("--store")) return *given;
  return user_directory("XDG_DATA_HOME", "/.local/share", "--store") + "store.db";
}

state::Location store_location(const Arguments& arguments) {
  state::Location location{store_given(arguments), arguments.text("--witness")};
  if (!location.witness && !is_postgres_url(location.store)) {
    location.witness = user_directory("XDG_STATE_HOME", "/.local/state", "--witness") + "witness";
  }
  location.hsm.module = arguments.text("--hsm-module").value_or("");
  if (const std::optional<double> seconds = arguments.duration("--hsm-timeout"))
    location.hsm.timeout = std::chrono::milliseconds{std::llround(*seconds * 1000)};
  // As from a CI secret that is missing.
  for (const auto& [option, variable] :
       {std::pair{"--store", "HBSIGN_STORE"}, {"--witness", "HBSIGN_WITNESS"}}) {
    if (arguments.has(option) || std::getenv(variable) == nullptr) continue;
    throw Error{Failure::usage, std::string{variable} + " is set but empty",
                "give it a value, or unset it to use the default"};
  }
  detail("store " + without_credentials(location.store));
  detail("witness " + without_credentials(location.witness.value_or("not given")));
  return location;
}

}  // namespace

state::Store open_store(const Arguments& arguments) {
  if (store_in_use) return *store_in_use;
  return store_in_use.emplace(state::Store::open(store_location(arguments), command_hooks()));
}

state::Store open_or_create_store(const Arguments& arguments) {
  return store_in_use.emplace(
      state::Store::open_or_create(store_location(arguments), command_hooks()));
}

bool names_open_store(const std::string& path) {
  struct stat status {};
  const int result = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  return result == 0 && store_in_use && store_in_use->owns_file(status);
}

state::Key named_key(const Arguments& arguments) {
  return open_store(arguments).key(arguments.required("NAME"));
}

std::string store_name(const Arguments& arguments) {
  return without_credentials(store_given(arguments));
}

state::Session unlock(const Arguments& arguments, const state::Key& key) {
  if (key.info().sealed == false && arguments.has("--custodian")) {
    throw Error{Failure::passphrase,
                "key " + in_quotes(key.info().name) + " is not sealed, and has no custodians",
                "if it should have some, \"hbsign log\" says who unsealed it"};
  }
  std::optional<state::Session> session;
  with_passphrase(arguments, key.info().name,
                  [&](const auto& passphrase) { session = key.unlock(passphrase); });
  return session.value();
}

void check_allowed(const Arguments& arguments, const sign::ParameterSet& parameters) {
  if (!parameters.experimental() || arguments.has("--experimental")) return;
  throw Error{Failure::usage, parameters.name() + " is a research variant",
              "add --experimental if you mean to use a set that nothing else reads"};
}

std::string describe_range(std::uint64_t first, std::uint64_t end) {
  if (first >= end) return "no indices";
  if (first + 1 == end) return "index " + std::to_string(first);
  return "indices " + std::to_string(first) + " to " + std::to_string(end - 1);
}

std::vector<state::Key> chosen_ranges(const Arguments& arguments) {
  arguments.refuse_both("--this-range", "--all-ranges");
  const state::Key named = named_key(arguments);
  std::vector<state::Key> ranges =
      arguments.has("--this-range") ? std::vector<state::Key>{} : named.other_ranges();
  ranges.insert(ranges.begin(), named);
  return ranges;
}

void report_ranges(const std::vector<state::Key>& chosen, Json fields,
                   std::vector<std::string> lines) {
  std::vector<std::string> covered;
  std::vector<std::string> others;
  std::vector<std::string> split_off;
  for (const state::Key& range : chosen) {
    covered.push_back(range.info().name);
    for (const state::Split& split : state::splits_of(range)) {
      split_off.push_back(describe_range(split.first_index, split.end_index) + " in store " +
                          split.destination);
      lines.push_back("  This does not reach " + split_off.back() + "; do the same there");
    }
  }
  for (const state::Key& range : chosen.front().other_ranges()) {
    if (std::ranges::count(covered, range.info().name) > 0) continue;
    others.push_back(range.info().name);
    lines.push_back("  The key's range " + in_quotes(others.back()) + " is left as it was");
  }
  fields.update({{"ranges", covered}, {"other_ranges", others}, {"split_off", split_off}});
  report(fields, lines);
}

void warn_of_risks(const state::KeyInfo& key) {
  warn_of_risks(status_fields({key, {}, {}, false}));
}

void warn_of_risks(const Json& status) {
  const std::string name = "key " + in_quotes(text_at(status, "key").value_or(""));
  const auto number = [&](const char* field) { return whole_at(status, field).value_or(0); };
  if (member(status, "reused") == true) {
    warn(name + " has used an index twice, so anyone may be able to forge with it; replace it");
  }
  if (member(status, "low") != true || member(status, "state") == "retired") return;
  warn(name + " is running low, with " + std::to_string(number("remaining")) + " of " +
       counted(number("end_index") - number("first_index"), "signature") +
       " remaining; get a successor's public key onto your devices");
}

Option formats_option() {
  return {"--formats", "F,...",
          "Limit the key for life to some of " + formats::in_words(formats::format_names(), "and")};
}

std::vector<std::string> allowed_formats(const Arguments& arguments) {
  const std::optional<std::string> list = arguments.text("--formats");
  if (!list) return {};
  std::vector<std::string> names = state::split_formats(*list);
  if (names.empty()) {
    throw Error{Failure::usage, "--formats is empty", "list formats, or leave it out for all"};
  }
  for (std::string& name : names) name = formats::name_of(formats::format_named(name));
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace hbsign::app

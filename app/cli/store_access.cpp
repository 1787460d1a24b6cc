#include "app/cli/store_access.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "app/cli/interrupt.hpp"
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

state::Location store_location(const Arguments& arguments) {
  state::Location location{
      arguments.has("--store")
          ? arguments.required("--store")
          : user_directory("XDG_DATA_HOME", "/.local/share", "--store") + "store.db",
      arguments.text("--witness")};
  if (!location.witness && !is_postgres_url(location.store)) {
    location.witness = user_directory("XDG_STATE_HOME", "/.local/state", "--witness") + "witness";
  }
  detail("store " + without_credentials(location.store));
  detail("witness " + without_credentials(location.witness.value_or("not given")));
  return location;
}

void relay(Level level, const std::string& text) {
  (level == Level::warning ? warn : level == Level::note ? note : detail)(text);
}

}  // namespace

state::Store open_store(const Arguments& arguments) {
  return store_in_use.emplace(state::Store::open(store_location(arguments), {interrupted, relay}));
}

state::Store open_or_create_store(const Arguments& arguments) {
  return store_in_use.emplace(
      state::Store::open_or_create(store_location(arguments), {interrupted, relay}));
}

bool names_open_store(const std::string& path) {
  struct stat status {};
  const int result = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  return result == 0 && store_in_use && store_in_use->owns_file(status);
}

state::Key named_key(const Arguments& arguments) {
  return open_store(arguments).key(arguments.required("NAME"));
}

state::Session unlock(const Arguments& arguments, const state::Key& key) {
  return key.unlock([&] { return read_passphrase(arguments, key.info().name); });
}

void check_allowed(const Arguments& arguments, const sign::ParameterSet& parameters) {
  if (!parameters.experimental() || arguments.has("--experimental")) return;
  throw Error{Failure::usage, parameters.name() + " is a research variant",
              "add --experimental if you mean to use a set that nothing else reads"};
}

Fields key_fields(const state::KeyInfo& key) {
  return {{"key", key.name},
          {"params", key.parameters.name()},
          {"fingerprint", key.fingerprint()},
          {"first_index", key.first_index},
          {"next_index", key.next_index},
          {"end_index", key.end_index},
          {"remaining", key.remaining()}};
}

std::string describe_range(std::uint64_t first, std::uint64_t end) {
  if (first >= end) return "no indices";
  if (first + 1 == end) return "index " + std::to_string(first);
  return "indices " + std::to_string(first) + " to " + std::to_string(end - 1);
}

void warn_if_low(const state::KeyInfo& key) {
  if (!key.running_low() || key.state == state::KeyState::retired) return;
  warn("key " + in_quotes(key.name) + " is running low, with " + std::to_string(key.remaining()) +
       " of " + std::to_string(key.end_index - key.first_index) +
       " signatures remaining; get a successor's public key onto your devices");
}

Option formats_option() {
  return {"--formats", "F,...",
          "Limit the key for life to some of raw, lms, image, mcuboot-lms, cms, cose and x509"};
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

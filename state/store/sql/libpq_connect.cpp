// Making a connection: checking the URL, and telling which refusals will pass.
#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <sstream>

#include "state/store/sql/libpq.hpp"

namespace hbsign::state {
namespace {

// Whether a slip in the URL may have put a password into another option, which messages quote.
bool may_hold_stray_password(std::string_view name, std::string_view value) {
  const auto has = [&](std::string_view part) { return value.find(part) != value.npos; };
  if (name.ends_with("password")) return false;
  if (name == "port") {
    const bool one_too_long = value.size() > 5 && !has(",");
    return one_too_long || value.find_first_not_of("0123456789,") != value.npos;
  }
  return has("password=") || (name == "user" && has(":")) ||
         ((name == "host" || name == "dbname") && has("@"));
}

using LibpqOptions = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

std::map<std::string, std::string> settings_in(const LibpqOptions& options) {
  std::map<std::string, std::string> settings;
  for (const auto* one = options.get(); one != nullptr && one->keyword != nullptr; ++one)
    settings[one->keyword] = one->val != nullptr ? one->val : "";
  return settings;
}

// The password in `url`. A malformed URL is refused unseen: libpq would quote it, or take part of
// the password for a host or port and quote that.
std::string checked_password(const std::string& url, const std::string& role) {
  auto settings =
      settings_in({LIBPQ(PQconninfoParse)(url.c_str(), nullptr), LIBPQ(PQconninfoFree)});
  bool well_formed = !settings.empty();
  for (const auto& [name, value] : settings) well_formed &= !may_hold_stray_password(name, value);
  if (!well_formed) {
    throw Error{Failure::usage, "the " + role + "'s PostgreSQL URL is malformed",
                "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters "
                "percent-encoded (@ is %40, / is %2F)"};
  }
  return settings["password"];
}

bool is_this_machine(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  const bool is_socket = host.empty() || host.starts_with('/') || host.starts_with('@');
  return is_socket || host == "localhost" || host == "::1";
}

// Whether libpq would settle for plain text on the way to another machine, as it does by default.
// Only a connection knows what the environment and a service file add to the URL. With this port it
// fails before it has looked a name up or sent anything.
bool might_fall_back_to_plain_text(const std::string& url) {
  const std::array<const char*, 3> names{"dbname", "port", nullptr};
  const std::array<const char*, 3> values{url.c_str(), "0", nullptr};
  const LibpqHandle probe{LIBPQ(PQconnectStartParams)(names.data(), values.data(), 1),
                          LIBPQ(PQfinish)};
  auto settings = settings_in({LIBPQ(PQconninfo)(probe.get()), LIBPQ(PQconninfoFree)});
  if (settings["sslmode"] != "prefer" && settings["sslmode"] != "allow") return false;
  std::istringstream hosts{settings[settings["hostaddr"].empty() ? "host" : "hostaddr"]};
  for (std::string host; std::getline(hosts, host, ',');) {
    if (!is_this_machine(host)) return true;
  }
  return false;
}

LibpqHandle connect_to(const std::string& url, bool primary_only) {
  // The defaults turn a silent network into an error. Each setting overrides those before it.
  const std::array<const char*, 9> names{
      "connect_timeout",  "keepalives_idle",  "keepalives_interval",
      "tcp_user_timeout", "application_name", "target_session_attrs",
      "dbname",           "sslmode",          nullptr};
  const bool choose = primary_only && std::getenv("PGTARGETSESSIONATTRS") == nullptr;
  const char* const tls = might_fall_back_to_plain_text(url) ? "require" : nullptr;
  const std::array<const char*, 9> values{"20",        "20",     "10",
                                          "60000",     "hbsign", choose ? "read-write" : nullptr,
                                          url.c_str(), tls,      nullptr};
  return {LIBPQ(PQconnectdbParams)(names.data(), values.data(), /*expand_dbname=*/1),
          LIBPQ(PQfinish)};
}

enum class Refusal { none, lasting, starting, down };

struct Attempt {
  LibpqHandle handle;
  Refusal refusal;
  std::string message;
};

// libpq has no code for a failure to connect, only text. A server's is translated but for its
// SQLSTATE (Appendix A of the PostgreSQL manual); libpq's own is English in the C locale.
Attempt attempt_connection(const std::string& url, bool standby_will_do) {
  LibpqHandle handle = connect_to(url, true);
  const auto connected = [&] { return LIBPQ(PQstatus)(handle.get()) == CONNECTION_OK; };
  const auto says = [&](std::initializer_list<std::string_view> parts) {
    const std::string_view text = LIBPQ(PQerrorMessage)(handle.get());
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
  };
  if (!connected() && standby_will_do && says({"is read-only", "a writable connection"})) {
    handle = connect_to(url, false);
  }
  if (connected()) return {std::move(handle), Refusal::none, {}};

  std::string message = LIBPQ(PQerrorMessage)(handle.get());
  Refusal refusal = Refusal::down;
  if (says({":  "})) {
    // A server has answered, as in "FATAL:  ...". Only a connection that exists can be told to show
    // the code, so it is asked again.
    LIBPQ(PQsetErrorVerbosity)(handle.get(), PQERRORS_VERBOSE);
    LIBPQ(PQreset)(handle.get());
    LIBPQ(PQsetErrorVerbosity)(handle.get(), PQERRORS_DEFAULT);
    if (says({":  57P03"})) refusal = Refusal::starting;
    if (says({":  28", ":  3D", ":  42", ":  22"})) refusal = Refusal::lasting;
    if (connected()) refusal = Refusal::none;
  } else if (LIBPQ(PQconnectionNeedsPassword)(handle.get()) != 0 ||
             says({"invalid ", "certificate file", "certificate verify", "server certificate",
                   "does not support SSL", "could not match", "definition of service",
                   "service file"})) {
    refusal = Refusal::lasting;
  }
  return {std::move(handle), refusal, message};
}

std::string remedy_for_refusal(const std::string& message) {
  if (message.find("does not support SSL") != message.npos) {
    return "turn TLS on at the server; only sslmode=disable in the URL lets hbsign reach another "
           "machine in plain text";
  }
  if (message.find("certificate") != message.npos) {
    return "check the server's certificate, and name a root that this user can read with "
           "sslrootcert= in the URL";
  }
  return "check the user, the password, the database and the options in the URL";
}

}  // namespace

LibpqConnection::LibpqConnection(std::string url, std::string role, Hooks hooks)
    : url_{std::move(url)},
      role_{std::move(role)},
      hooks_{std::move(hooks)},
      password_{checked_password(url_, role_)},
      handle_{nullptr, LIBPQ(PQfinish)} {}

// libpq's calls that do not block would still do so for a name, and would not go on from a host
// that is silent to the next one. So the blocking call runs on a thread.
void LibpqConnection::open(Seek seek) {
  close();
  const Wait wait{hooks_};
  std::string message = "no answer";
  while (std::optional<Attempt> attempt = wait.result_of(
             [url = url_, seek] { return attempt_connection(url, seek != Seek::primary_again); })) {
    if (attempt->refusal == Refusal::none) {
      handle_ = std::move(attempt->handle);
      break;
    }
    message = attempt->message;
    if (attempt->refusal == Refusal::lasting) {
      throw Error{Failure::usage, explain(message), remedy_for_refusal(message),
                  Reason::store_setup};
    }
    if (attempt->refusal == Refusal::down && seek == Seek::any) break;
    if (!wait.pause(std::chrono::milliseconds{250})) break;
  }
  if (!handle_) {
    wait.give_up({Failure::retry, explain(message),
                  "check the URL and that the server is up, then try again"});
  }
  LIBPQ(PQsetnonblocking)(handle_.get(), 1);
  const PQnoticeProcessor keep = [](void* warning, const char* text) {
    *static_cast<std::string*>(warning) = text;
  };
  LIBPQ(PQsetNoticeProcessor)(handle_.get(), keep, &warning_);
}

}  // namespace hbsign::state

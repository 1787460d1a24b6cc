// Making a connection: checking the URL, and telling which refusals will pass.
#include <algorithm>
#include <array>
#include <cstdlib>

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

// The password in `url`. A malformed URL is refused unseen: libpq would quote it, or take part of
// the password for a host or port and quote that.
std::string checked_password(const std::string& url, const std::string& role) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options{
      LIBPQ(PQconninfoParse)(url.c_str(), nullptr), LIBPQ(PQconninfoFree)};
  bool well_formed = options != nullptr;
  std::string password;
  for (const auto* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    const std::string_view name = option->keyword;
    const std::string_view value = option->val != nullptr ? option->val : "";
    if (name == "password") password = value;
    well_formed &= !may_hold_stray_password(name, value);
  }
  if (!well_formed) {
    throw Error{Failure::usage, "the " + role + "'s PostgreSQL URL is malformed",
                "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters "
                "percent-encoded (@ is %40, / is %2F)"};
  }
  return password;
}

LibpqHandle connect_to(const std::string& url, bool primary_only) {
  // Defaults that turn a silent network into an error. The URL comes last and overrides them.
  const std::array<const char*, 8> names{"connect_timeout",
                                         "keepalives_idle",
                                         "keepalives_interval",
                                         "tcp_user_timeout",
                                         "application_name",
                                         "target_session_attrs",
                                         "dbname",
                                         nullptr};
  const bool choose = primary_only && std::getenv("PGTARGETSESSIONATTRS") == nullptr;
  const std::array<const char*, 8> values{
      "20", "20", "10", "60000", "hbsign", choose ? "read-write" : nullptr, url.c_str(), nullptr};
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
      throw Error{Failure::usage, explain(message),
                  "check the user, the password, the database and the options in the URL",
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

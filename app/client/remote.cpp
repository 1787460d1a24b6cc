#include "app/client/remote.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/report.hpp"
#include "app/wire/limits.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app::service {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds first_pause{0.1};  // It doubles each time: 12.7 s in all.
constexpr unsigned max_retries = 7;
constexpr Seconds long_try{20};  // Such a try moved the work on, so the count starts again.
constexpr unsigned max_fresh_starts = 100;
constexpr std::chrono::seconds github_time{30};
constexpr std::size_t max_line = 16 << 20;

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string checked_token(std::string text, const std::string& origin) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  if (text.empty() || std::ranges::any_of(text, [](unsigned char byte) { return byte < ' '; })) {
    throw Error{Failure::usage, origin + (text.empty() ? " is empty" : " is not one line of text"),
                "give the token alone; is its variable set?"};
  }
  return text;
}

std::string server_url(const Arguments& arguments) {
  const std::string url = arguments.required("--server");
  check_url(url, "--server");
  return url.substr(0, url.find_last_not_of('/') + 1);
}

// The statuses with which the service, or a proxy before it, asks to be called again.
bool asks_for_retry(unsigned status, bool from_service) {
  return status == 408 || status == 429 || status == 503 ||
         (!from_service && (status == 502 || status == 504));
}

// The service explains its own refusals, so any other comes from something in front of it.
Error foreign_status(unsigned status) {
  const std::string cause =
      "a proxy, or another server than hbsign, answered with HTTP status " + std::to_string(status);
  if (status == 401 || status == 403 || status == 407) {
    return {Failure::denied, cause, "have the proxy let this caller and its token through"};
  }
  if (status == 413) return {Failure::usage, cause, "raise the proxy's limit on a request's size"};
  return {status >= 500 || asks_for_retry(status, false) ? Failure::retry : Failure::usage, cause,
          "check --server, and that the proxy reaches the service"};
}

std::string token_in_file(const std::string& path) {
  return checked_token(read_text(path, "token file", limits::text_file),
                       "the token file " + in_quotes(path));
}

}  // namespace

std::vector<Option> with_server_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{.name = "--server",
        .value_name = "URL",
        .help = "Ask this signing service, and open no store",
        .environment = "HBSIGN_SERVER"},
       {"--token-file", "FILE",
        "The token for --server (default: $HBSIGN_TOKEN, or a GitHub job's own)"},
       {.name = "--audience",
        .value_name = "NAME",
        .help = "The audience that a GitHub job asks its token for (default: hbsign)",
        .environment = "HBSIGN_AUDIENCE"},
       {.name = "--server-ca",
        .value_name = "FILE",
        .help = "The CA certificate of --server (default: $SSL_CERT_FILE, or the system's)",
        .environment = "HBSIGN_SERVER_CA"}});
  return options;
}

bool uses_server(const Arguments& arguments) {
  const auto typed = [&](const char* option, const char* variable) {
    return arguments.has(option) && arguments.required(option) != environment(variable);
  };
  if (typed("--server", "HBSIGN_SERVER") ||
      (arguments.has("--server") && !typed("--store", "HBSIGN_STORE"))) {
    return true;
  }
  if (!typed("--store", "HBSIGN_STORE") && std::getenv("HBSIGN_SERVER") != nullptr) {
    throw Error{Failure::usage, "HBSIGN_SERVER is set but empty",
                "give it the service's URL, or unset it to use a local store"};
  }
  if (!arguments.has("--store") && !environment("HBSIGN_TOKEN").empty()) {
    throw Error{Failure::usage, "HBSIGN_TOKEN is set, but no service is named",
                "set HBSIGN_SERVER, or unset the token to use the local store"};
  }
  for (const std::string option : {"--token-file", "--wait"}) {
    if (arguments.has(option)) {
      throw Error{Failure::usage, option + " is for --server",
                  "name the service; is HBSIGN_SERVER set?"};
    }
  }
  return false;
}

void refuse_server(const Arguments& arguments) {
  Arguments inherited = arguments;
  if (const std::string url = environment("HBSIGN_SERVER"); !url.empty())
    inherited.set("--server", {url});
  if (!uses_server(inherited)) return;
  throw Error{Failure::usage, "HBSIGN_SERVER is set, but this command signs with a local key only",
              "run it on the signing machine, or unset HBSIGN_SERVER"};
}

void pause_for(Seconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  for (Seconds left = time; left.count() > 0; left = end - std::chrono::steady_clock::now()) {
    std::this_thread::sleep_for(std::min(left, first_pause));
    stop_if_interrupted();
  }
}

Remote::Remote(const Arguments& arguments)
    : url_{server_url(arguments)},
      client_{
          arguments.has("--server-ca") ? arguments.text("--server-ca") : ca_file_of_environment(),
          stop_if_interrupted},
      audience_{arguments.text("--audience").value_or("hbsign")} {
  if (const auto path = arguments.text("--token-file")) {
    token_ = token_in_file(*path);
    if (*path != "-" && std::filesystem::is_regular_file(*path)) token_file_ = path;
  } else if (const std::string given = environment("HBSIGN_TOKEN"); !given.empty()) {
    token_ = checked_token(given, "HBSIGN_TOKEN");
  } else if (environment("ACTIONS_ID_TOKEN_REQUEST_URL").empty()) {
    throw Error{Failure::denied, "--server needs a token, and there is none",
                "give --token-file or set HBSIGN_TOKEN; a GitHub job needs the permission "
                "\"id-token: write\""};
  }
}

std::string Remote::token() {
  if (token_file_) return token_in_file(*token_file_);
  if (token_) return *token_;
  const std::string url = environment("ACTIONS_ID_TOKEN_REQUEST_URL");
  const std::string answer = HttpClient{std::nullopt, stop_if_interrupted}.fetch(
      {.url =
           url + (url.find('?') == url.npos ? "?" : "&") + "audience=" + percent_encoded(audience_),
       .token = checked_token(environment("ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
                              "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
       .timeout = github_time});
  return checked_token(text_at(object_or_null(answer), "value").value_or(""),
                       "the token from GitHub");
}

std::string Remote::path_of_key(const std::string& name) {
  return "/v1/keys/" + percent_encoded(name);
}

void Remote::get(const std::string& path, const Visit& visit, Lines lines) {
  call({.url = url_ + path}, visit, lines);
}

void Remote::post(const std::string& path, const Source& body, const Visit& visit, Lines lines,
                  bool may_take_long) {
  call({.url = url_ + path, .body = &body, .body_type = call_type, .may_take_long = may_take_long},
       visit, lines);
}

void Remote::call(HttpRequest request, const Visit& visit, Lines lines) {
  std::size_t visited = 0;
  unsigned fresh_starts = 0;
  for (unsigned retries = 0;; ++retries) {
    const auto began = std::chrono::steady_clock::now();
    try {
      request.token = token();
      try_once(request, [&, seen = std::size_t{0}](const Json& line) mutable {
        if (++seen <= visited) return;
        visited = seen;
        visit(line);
      });
      if (visited == 0 && lines == Lines::some) throw unexpected_answer("is empty");
      return;
    } catch (const ConnectionLost& error) {
      if (request.may_take_long && std::chrono::steady_clock::now() - began > long_try &&
          fresh_starts < max_fresh_starts) {
        ++fresh_starts;
        retries = 0;
      }
      if (retries == max_retries) throw;
      detail(std::string{error.what()} + "; trying again");
      pause_for(first_pause * (1U << retries));
    }
  }
}

void Remote::try_once(const HttpRequest& request, const Visit& visit) {
  const auto take = [&](unsigned status, const Json& line) {
    const std::optional<Error> error = error_in(line);
    if (asks_for_retry(status, error.has_value())) {
      throw ConnectionLost{error.value_or(foreign_status(status))};
    }
    if (error) throw Error{*error};
    if (status != 200) throw foreign_status(status);
    if (line.is_null()) throw unexpected_answer("is not JSON");
    visit(line);
  };
  std::string rest;
  const unsigned status = client_.send(request, [&](unsigned so_far, ByteView piece) {
    for (const char byte : text_of(piece)) {
      if (byte == '\n') {
        take(so_far, object_or_null(std::exchange(rest, {})));
      } else {
        rest += byte;
      }
    }
    if (rest.size() > max_line) throw unexpected_answer("has too long a line");
  });
  if (status != 200 || !rest.empty()) take(status, {});
}

}  // namespace hbsign::app::service

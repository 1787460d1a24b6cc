#include "app/client/remote.hpp"

#include <nlohmann/json.hpp>
#include <thread>

#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

constexpr Seconds first_pause{0.1};  // It doubles each time: 12.7 s in all.
constexpr unsigned max_retries = 7;
constexpr Seconds long_try{20};  // Such a try moved the work on, so the count starts again.
constexpr unsigned max_fresh_starts = 100;
constexpr std::size_t max_line = 16 << 20;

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

}  // namespace

Remote::Remote(const std::string& url, const std::optional<std::string>& ca_file,
               std::function<std::string()> token, Hooks hooks)
    : url_{url.substr(0, url.find_last_not_of('/') + 1)},
      token_{std::move(token)},
      hooks_{std::move(hooks)},
      client_{ca_file, [copy = hooks_] { copy.stop_if_cancelled(); }} {}

state::KeyInfo Remote::key(const std::string& name) {
  Json line;
  get(path_of_key(name) + "/public", [&](const Json& answer) { line = answer; });
  const sign::ParameterSet parameters = sign::ParameterSet::parse(text_in(line, "params"));
  const std::uint64_t first = whole_in(line, "first_index");
  return {.name = name,
          .parameters = parameters,
          .public_key = PublicKey{parameters.scheme(), bytes_in(line, "public_key")},
          .formats = {},
          .range_id = text_in(line, "range"),
          .first_index = first,
          .next_index = first,
          .end_index = first};
}

void Remote::pause_for(Seconds time) const {
  const auto end = std::chrono::steady_clock::now() + time;
  for (Seconds left = time; left.count() > 0; left = end - std::chrono::steady_clock::now()) {
    std::this_thread::sleep_for(std::min(left, first_pause));
    hooks_.stop_if_cancelled();
  }
}

std::string Remote::path_of_key(const std::string& name) {
  return "/v1/keys/" + percent_encoded(name);
}

void Remote::get(const std::string& path, const Visit& visit, Lines lines) {
  call({.url = url_ + path}, visit, lines);
}

void Remote::post(const std::string& path, const Source& body, const Visit& visit,
                  bool may_take_long) {
  call({.url = url_ + path, .body = &body, .body_type = call_type, .may_take_long = may_take_long},
       visit, Lines::some);
}

void Remote::call(HttpRequest request, const Visit& visit, Lines lines) {
  std::size_t visited = 0;
  unsigned fresh_starts = 0;
  for (unsigned retries = 0;; ++retries) {
    const auto began = std::chrono::steady_clock::now();
    try {
      request.token = token_();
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
      hooks_.log(Level::detail, std::string{error.what()} + "; trying again");
      pause_for(first_pause * (1U << retries));
    }
  }
}

void Remote::try_once(const HttpRequest& request, const Visit& visit) {
  const auto take = [&](unsigned status, const Json& line) {
    const std::optional<Error> error = error_in(line);
    if (error && error->reason() == Reason::key_locked) throw Error{*error};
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

}  // namespace hbsign::app

#include "app/client/remote.hpp"

#include <thread>

#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

constexpr Seconds first_pause{0.1};  // It doubles each time: 12.7 s in all.
constexpr unsigned max_retries = 7;
constexpr Seconds long_try{20};  // Such a try moved the work on, so the count starts again.
constexpr unsigned max_fresh_starts = 100;
constexpr std::size_t max_line = 16 << 20;

// The bytes of `head`, and then the content of each item. It copies none, since `head` may be
// secret.
class Body final : public Source {
 public:
  Body(ByteView head, std::span<const state::Item> items)
      : head_{head}, items_{items}, ends_{head.size()} {
    for (const state::Item& item : items) ends_.push_back(ends_.back() + item.content->size());
  }

  std::uint64_t size() const override { return ends_.back(); }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
    while (!out.empty()) {
      const auto part =
          static_cast<std::size_t>(std::ranges::upper_bound(ends_, offset) - ends_.begin());
      const std::size_t count = std::min<std::uint64_t>(out.size(), ends_.at(part) - offset);
      if (part == 0) {
        std::ranges::copy(head_.subspan(offset, count), out.begin());
      } else {
        items_[part - 1].content->read(offset - ends_[part - 1], out.first(count));
      }
      offset += count;
      out = out.subspan(count);
    }
  }

 private:
  ByteView head_;
  std::span<const state::Item> items_;
  std::vector<std::uint64_t> ends_;
};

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
  const Json line = get(path_of_key(name) + "/public").back();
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

std::vector<Json> Remote::get(const std::string& path) {
  std::vector<Json> lines;
  get(path, [&](const Json& line) { lines.push_back(line); });
  return lines;
}

std::vector<Json> Remote::post(const std::string& path, ByteView content) {
  const Body body{content, {}};
  std::vector<Json> lines;
  call({.url = url_ + path, .body = &body, .body_type = call_type},
       [&](const Json& line) { lines.push_back(line); });
  return lines;
}

std::vector<Json> Remote::post_call(
    const std::string& path, const Json& manifest, ByteView attachments,
    const std::vector<state::Item>& items, bool may_take_long,
    const std::function<void(std::size_t item, const Json&)>& visit) {
  const Bytes head = concat({bytes_of(json_line(manifest) + '\n'), attachments});
  const Body body{head, items};

  std::vector<Json> lines;
  const auto take = [&](const Json& line) {
    if (lines.size() == items.size()) throw unexpected_answer("has too many results");
    visit(lines.size(), line);
    lines.push_back(line);
  };
  call({.url = url_ + path, .body = &body, .body_type = call_type, .may_take_long = may_take_long},
       take);
  if (lines.size() != items.size()) throw unexpected_answer("lacks a result");
  return lines;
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

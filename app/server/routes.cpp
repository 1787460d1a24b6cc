#include "app/server/routes.hpp"

#include "app/server/approvals.hpp"
#include "app/server/signing.hpp"
#include "app/wire/fields.hpp"
#include "app/wire/limits.hpp"
#include "core/support/http_client.hpp"
#include "state/log/log_lines.hpp"

namespace hbsign::app::server {
namespace {

Json public_line(const state::KeyInfo& key) {
  return Json::object({{"key", key.name},
                       {"params", key.parameters.name()},
                       {"fingerprint", key.fingerprint()},
                       {"public_key", to_hex(key.public_key.bytes)},
                       {"range", key.range_id},
                       {"first_index", key.first_index}});
}

// Why a key is frozen may name where its witness is.
Json status_line(const ServedKey& served) {
  state::KeyStatus status = served.key.status();
  if (status.frozen) {
    status.frozen = Error{Failure::unsafe, "key " + in_quotes(status.key.name) + " is frozen",
                          "run \"hbsign status\" on the service's machine, which says why"};
  }
  Json line = status_fields(status);
  line["state"] = served.state_of(status);
  if (status.key.custody.quorum > 0) line["locked"] = served.unlocking->is_locked();
  return line;
}

HttpError no_route() {
  return {404, {Failure::usage, "the service has no such route", "check the URL and the method"}};
}

}  // namespace

// A request's method and path, with "*" for the one part that names a key or an approval.
struct Routes::Route {
  explicit Route(const Exchange& exchange) {
    const std::string target = exchange.target();
    const std::size_t mark = std::min(target.find('?'), target.size());
    std::string path = target.substr(0, mark);
    query = target.substr(std::min(mark + 1, target.size()));
    for (const std::string_view prefix : {"/v1/keys/", "/v1/approvals/"}) {
      if (!path.starts_with(prefix)) continue;
      const std::size_t size = std::min(path.find('/', prefix.size()), path.size()) - prefix.size();
      name = percent_decoded(path.substr(prefix.size(), size));
      path.replace(prefix.size(), size, "*");
    }
    pattern = exchange.method() + " " + path;
  }

  std::string pattern;
  std::string name;
  std::string query;
};

// One of the `most` calls of a kind that may be under way.
class Routes::CallSlot {
 public:
  CallSlot(Routes& routes, std::string kind, std::size_t most)
      : routes_{routes}, kind_{std::move(kind)} {
    const std::scoped_lock lock{routes_.mutex_};
    if (routes_.calls_[kind_] == most) {
      throw HttpError{429,
                      {Failure::retry, "too many calls " + kind_ + " are under way", "try again"}};
    }
    ++routes_.calls_[kind_];
  }
  CallSlot(const CallSlot&) = delete;
  ~CallSlot() {
    const std::scoped_lock lock{routes_.mutex_};
    --routes_.calls_[kind_];
  }

 private:
  Routes& routes_;
  std::string kind_;
};

Routes::Routes(ServiceSettings settings)
    : settings_{std::move(settings)}, keyring_{load_keyring(settings_, {})} {
  percent_decoded("");  // A missing libcurl shows now, and not at the first request.
}

void Routes::reload() {
  std::shared_ptr<const Keyring> fresh = load_keyring(settings_, *keyring());
  const std::scoped_lock lock{mutex_};
  keyring_ = std::move(fresh);
}

std::shared_ptr<const Keyring> Routes::keyring() {
  const std::scoped_lock lock{mutex_};
  return keyring_;
}

void Routes::handle(Exchange& exchange, const std::function<void()>& trust) {
  const Route route{exchange};
  const std::shared_ptr<const Keyring> current = keyring();
  unsigned status = 200;
  if (route.pattern == "GET /healthz") {
    const bool healthy = metrics_.store_is_up(*current);
    status = healthy ? 200 : 503;
    exchange.answer(status, {{"Content-Type", "application/json"}},
                    json_line(Json::object({{"healthy", healthy}})) + '\n');
  } else if (route.pattern != "GET /metrics" && route.pattern.find(" /v1/") == std::string::npos) {
    throw no_route();
  } else {
    const Caller caller{current->policy, exchange.header("Authorization")};
    const std::string& grant = caller.grants().front()->name;
    const CallSlot slot{*this, "of grant " + in_quotes(grant), limits::calls_per_grant};
    trust();
    if (route.pattern == "POST /v1/keys/*/sign" || route.pattern == "POST /v1/keys/*/issue") {
      sign(exchange, route, caller, *current);
    } else if (route.pattern == "GET /v1/keys/*/unlock" ||
               route.pattern == "POST /v1/keys/*/unlock") {
      caller.grant_to(Right::unlock, route.name);
      Unlocking& unlocking = *current->keys.at(route.name).unlocking;
      if (exchange.method() == "POST")
        unlocking.admit(exchange, caller, route.query, settings_.hooks);
      answer_lines(exchange, [&](const Say& say) { say(unlocking.progress()); });
    } else if (route.pattern == "GET /metrics") {
      exchange.answer(status, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                      metrics_.exposition(*current, caller));
    } else {
      answer_lines(exchange, [&](const Say& say) { answer_query(route, caller, *current, say); });
    }
    settings_.hooks.log(Level::detail,
                        "answered " + route.pattern + " for grant " + in_quotes(grant));
  }
  metrics_.count_answer(status);
}

void Routes::answer_query(const Route& route, const Caller& caller, const Keyring& keyring,
                          const Say& say) {
  const auto readable = [&]() -> const ServedKey& {
    caller.grant_to(Right::read, route.name);
    return keyring.keys.at(route.name);
  };
  if (route.pattern == "GET /v1/keys") {
    for (const std::string& name : caller.readable_keys()) say(status_line(keyring.keys.at(name)));
  } else if (route.pattern == "GET /v1/keys/*") {
    say(status_line(readable()));
  } else if (route.pattern == "GET /v1/keys/*/log") {
    const state::Key& key = readable().key;
    const CallSlot slot{*this, "for a log", limits::log_readers};
    key.read_log([&](const state::LogEntry& entry) { say(log_line(entry, key.info().range_id)); });
  } else if (route.pattern == "GET /v1/keys/*/public") {
    const auto covers = [&](const Grant* grant) { return grant->covers(route.name); };
    if (std::ranges::none_of(caller.grants(), covers)) {
      throw not_allowed("this token has no grant for key " + in_quotes(route.name));
    }
    say(public_line(keyring.keys.at(route.name).key.info()));
  } else if (route.pattern == "GET /v1/approvals") {
    list_approvals(keyring, caller, say);
  } else if (route.pattern == "GET /v1/approvals/*") {
    show_approval(keyring, caller, route.name, say);
  } else if (route.pattern == "POST /v1/approvals/*") {
    approve(keyring, caller, route.name, say);
  } else if (route.pattern == "POST /v1/approvals/*/reject") {
    reject(keyring, caller, route.name, say);
  } else {
    throw no_route();
  }
}

void Routes::sign(Exchange& exchange, const Route& route, const Caller& caller,
                  const Keyring& keyring) {
  const std::string& key = route.name;
  const bool issues = route.pattern.ends_with("/issue");
  caller.grant_to(issues ? Right::issue : Right::sign, key);
  keyring.keys.at(key).unlocking->require_unlocked();  // Before the upload.
  std::optional<CallSlot> in_memory;
  const auto needs_memory = [&] {
    const std::string kind =
        "of grant " + in_quotes(caller.grants().front()->name) + " that need much memory";
    if (!in_memory) in_memory.emplace(*this, kind, limits::large_calls_per_grant);
  };
  const auto abandoned = [&] { return settings_.hooks.cancelled() || exchange.peer_left(); };
  const auto allow = [&](const ReceivedCall& call) { grant_for(caller, key, call); };
  const ReceivedCall call{exchange, route.query, issues, {allow, needs_memory, abandoned}};
  GrantedCall granted{call, caller, key, [this] { return this->keyring(); }, settings_};
  metrics_.count_signatures(key, answer_call(exchange, call, granted));
}

void Routes::refuse(Exchange& exchange, const Error& error) {
  metrics_.count_answer(answer_error(exchange, error, settings_.hooks));
}

}  // namespace hbsign::app::server

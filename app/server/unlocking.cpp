#include "app/server/unlocking.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <thread>

#include "app/server/approvals.hpp"
#include "app/wire/limits.hpp"
#include "core/support/http_client.hpp"

namespace hbsign::app::server {
namespace {

std::string custodian_in(const std::string& query) {
  constexpr std::string_view start = "custodian=";
  if (query.starts_with(start)) return percent_decoded(query.substr(start.size()));
  throw Error{Failure::usage, "the call names no custodian", "add ?custodian=NAME"};
}

Secret key_in_body(Exchange& exchange) {
  const auto malformed = [] {
    return Error{Failure::usage,
                 "the body must be a custodian's key of " +
                     std::to_string(state::passphrase_key_size) + " bytes",
                 "use \"hbsign unlock\", which makes it of the passphrase"};
  };
  Secret key;
  exchange.read_body([&](ByteView piece) {
    if (key.size() + piece.size() > state::passphrase_key_size) throw malformed();
    key.insert(key.end(), piece.begin(), piece.end());
  });
  if (key.size() != state::passphrase_key_size) throw malformed();
  return key;
}

}  // namespace

void Lanes::in_turn(const std::string& lane, const std::function<bool()>& abandoned,
                    const std::function<void()>& work) {
  std::unique_lock lock{mutex_};
  const auto own = tries_.insert(tries_.end(), lane);
  std::exception_ptr failure;
  try {
    while (std::ranges::find(tries_, lane) != own) {
      if (abandoned()) throw Error{Failure::interrupted, "the try was given up", "try again"};
      moved_.wait_for(lock, std::chrono::milliseconds{100});
    }
    lock.unlock();
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  if (!lock.owns_lock()) lock.lock();
  tries_.erase(own);
  moved_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void Unlocking::open(state::Session session) {
  const std::scoped_lock lock{mutex_};
  if (!session_) session_ = std::move(session);
}

bool Unlocking::is_open() const {
  const std::scoped_lock lock{mutex_};
  return session_.has_value();
}

const state::Session& Unlocking::session() const {
  require_unlocked();
  const std::scoped_lock lock{mutex_};
  return session_.value();
}

void Unlocking::require_unlocked() const {
  if (!is_locked()) return;
  throw HttpError{
      503,
      {Failure::retry, "key " + in_quotes(key_.info().name) + " is locked",
       "try again when a quorum of its custodians has run \"hbsign unlock\"", Reason::key_locked}};
}

// Nobody counts who came long ago, or before the custodians changed.
void Unlocking::refresh() {
  const state::Custody now = state::current_custody(key_);
  if (std::exchange(custody_, now) != now) present_.clear();
  std::erase_if(present_, [](const Present& one) {
    return std::chrono::steady_clock::now() - one.since > limits::gathering_time;
  });
}

Json Unlocking::progress() {
  const std::scoped_lock lock{gathering_};
  refresh();
  Json line = Json::object({{"key", key_.info().name},
                            {"locked", is_locked()},
                            {"custodians", custody_.names()},
                            {"quorum", custody_.quorum},
                            {"present", Json::array()},
                            {"scrypt", Json::object()}});
  for (const Present& one : present_) line["present"].push_back(one.key.name);
  for (const state::Custodian& one : custody_.custodians)
    line["scrypt"][one.name] = to_hex(one.settings);
  return line;
}

void Unlocking::admit(Exchange& exchange, const Caller& caller, const std::string& query,
                      const Hooks& hooks) {
  const std::string& name = key_.info().name;
  const Grant& grant = caller.grant_to(Right::unlock, name);
  const std::string custodian = custodian_in(query);
  const state::Custodian named{custodian, {}};
  const Present newcomer{state::PassphraseKey{named, key_in_body(exchange)},
                         evidence_of(caller, grant), std::chrono::steady_clock::now()};
  const std::string who = "custodian " + in_safe_quotes(custodian) + " of key " + in_quotes(name) +
                          ", under grant " + in_quotes(grant.name);

  const auto abandoned = [&] { return hooks.cancelled() || exchange.peer_left(); };
  const std::string lane = json_line(Json::array({grant.name, caller.actor_ids(), custodian}));
  lanes_.in_turn(lane, abandoned, [&] {
    try {
      const std::scoped_lock lock{gathering_};
      if (!is_locked()) return;
      refresh();
      state::check_custodian(key_, newcomer.key);
      std::erase_if(present_, [&](const Present& one) { return one.key.name == custodian; });
      present_.push_back(newcomer);
      hooks.log(Level::note, who + ", is present");
      open_if_quorate(hooks);
    } catch (const Error& error) {
      if (error.failure() != Failure::passphrase) throw;
      hooks.log(Level::warning, "a wrong try for " + who);
      std::this_thread::sleep_for(limits::wrong_try_time);
      throw HttpError{403, {Failure::passphrase, error.what(), error.hint()}};
    }
  });
}

void Unlocking::open_if_quorate(const Hooks& hooks) {
  if (present_.size() < custody_.quorum) return;
  std::vector<state::PassphraseKey> keys;
  Json callers = Json::object();
  for (const Present& one : present_) {
    keys.push_back(one.key);
    callers[one.key.name] = member(object_or_null(one.evidence), "by");
  }
  state::Credentials credentials;
  credentials.custodians = [&](const state::Custody&) { return keys; };
  const state::Session session = key_.unlock(credentials);

  Json record = object_or_null(present_.back().evidence);
  record["callers"] = callers;
  state::record_unlocking(session, state::Author{json_line(record)});
  open(session);
  present_.clear();
  hooks.log(Level::note, "key " + in_quotes(key_.info().name) + " is unlocked");
}

}  // namespace hbsign::app::server

#include "state/protocol/intents.hpp"

#include <nlohmann/json.hpp>

#include "state/protocol/remedies.hpp"
#include "state/protocol/token_history.hpp"
#include "state/store/turn.hpp"

namespace hbsign::state {
namespace {

std::string as_detail(const nlohmann::ordered_json& members) {
  return members.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

Error overtaken(const KeyInfo& key) {
  return {
      Failure::retry,
      "key " + in_quotes(key.name) + " was used or changed while this call waited for its token",
      "run the command again"};
}

}  // namespace

// A release may wait for a slow client, so it comes after the turn.
void Intents::sign(const KeyInfo& unlocked, const std::function<void(const Signed&)>& release) {
  std::vector<Signed> recorded;
  std::exception_ptr failure;
  try {
    std::optional<Turn> turn;
    if (order_.unreserved() > 0) {
      turn.emplace(pool(), unlocked);
      compare_count();
    }
    {
      KeyChange change{pool(), order_.key(), Intent::next_step};
      const std::optional<Error> refusal = store_.admit(change, unlocked).refusal;
      commit(change);
      if (refusal) throw Error{*refusal};
    }
    for (std::size_t item = 0; item < order_.request().items.size(); ++item)
      recorded.push_back(order_.is_reserved(item) ? store_.recall(item) : sign_item(item));
  } catch (const Error&) {
    failure = std::current_exception();
  }
  for (const Signed& one : recorded) release(one);
  if (failure) std::rethrow_exception(failure);
}

void Intents::compare_count() {
  std::uint64_t used_below = 0;
  std::uint64_t next_index = 0;
  {
    KeyChange view{pool(), order_.key(), Intent::read};
    if (view.frozen() || view.key().state == KeyState::retired) return;  // Step 3 says so.
    used_below = token_history({view, mac_key_}, view.key()).used_below;
    next_index = view.key().next_index;
  }
  const std::optional<std::uint64_t> counted = token_.next_index();
  if (counted && *counted < used_below) freeze(*counted, used_below);
  if (!counted || *counted <= next_index) return;
  KeyChange change{pool(), order_.key()};
  change.require_active();
  skip_spent(change, *counted, 0);
  commit(change);
}

Signed Intents::sign_item(std::size_t item) {
  Announced intent = announce(item);
  bool answered = false;
  try {
    Signed made{item, ask_token(item, intent), std::nullopt, order_.contents_[item].envelope};
    answered = true;
    if (made.index() < intent.used_below) freeze(made.index(), intent.used_below);
    record(made, intent);
    return made;
  } catch (const AnswerLost& error) {
    log_failure(item, intent, error, true);
    throw;
  } catch (const Error& error) {
    log_failure(item, intent, error, answered);
    throw;
  }
}

Intents::Announced Intents::announce(std::size_t item) {
  pool().hooks().stop_if_cancelled();
  KeyChange change{pool(), order_.key(), Intent::next_step};
  require_turn(change);
  const TokenHistory history = token_history({change, mac_key_}, change.key());
  change.log(entry_of(event::intent, item, {{token_member, "asked to sign"}}), &mac_key_);
  commit(change);
  return {change.key().sequence, history.used_below, change.key().next_index};
}

// Signatures with indices that an operator has given up are thrown away, since a token has no other
// way past them. One with an index that has signed before is returned, for the caller to refuse.
sign::Signature Intents::ask_token(std::size_t item, Announced& intent) {
  const sign::Resources& resources = order_.context().resources;
  const std::uint64_t start = intent.used_below;
  for (;;) {
    sign::Signature signature = token_.sign(store_.reservation_from(intent.next_index),
                                            order_.envelope(item).message, resources);
    const auto index = static_cast<std::uint64_t>(signature.index);
    if (index < intent.used_below || index >= intent.next_index) return signature;
    wipe(signature.bytes.data(), signature.bytes.size());
    intent.used_below = index + 1;
    if (resources.progress) {
      resources.progress("passing indices that were given up", intent.used_below - start,
                         intent.next_index - start);
    }
    pool().hooks().stop_if_cancelled();
  }
}

void Intents::record(const Signed& made, const Announced& intent) {
  const Reservations::Unrecorded unrecorded = store_.with_evidence(made);
  KeyChange change{pool(), order_.key(), Intent::next_step};
  require_turn(change);
  const KeyRecord& key = change.key();
  if (made.index() < std::max(key.next_index, intent.next_index) || made.index() >= key.end_index)
    throw overtaken(key);
  skip_spent(change, made.index(), 1);
  store_.save_signature(change, store_.take_index(change, made.item), unrecorded);
  commit(change);
  order_.indices_[made.item] = made.index();
}

// Without this entry the intent counts as unanswered, which is the safe side.
void Intents::log_failure(std::size_t item, const Announced& intent, const Error& error,
                          bool spent) try {
  KeyChange change{pool(), order_.key()};
  if (change.frozen() || change.key().state == KeyState::retired) return;
  const nlohmann::ordered_json outcome{
      {token_member, spent ? "an index may be lost" : "no index was spent"},
      {"intent", intent.sequence},
      {"spent", spent},
      {"exit_code", static_cast<int>(error.failure())}};
  change.log(entry_of(event::fail, item, outcome), &mac_key_);
  commit(change);
} catch (const Error& second) {
  pool().hooks().log(Level::detail, std::string{"the failure was not logged: "} + second.what());
}

// Step 3 has checked the order against all reservations up to then, and must not have missed one.
void Intents::require_turn(KeyChange& change) const {
  change.require_active();
  if (change.key().sequence == own_sequence_) return;
  change.read_backwards([&](const LogEntry& entry) {
    if (entry.sequence <= own_sequence_) return false;
    if (entry.event == event::reserve || entry.event == event::recover)
      throw overtaken(change.key());
    return true;
  });
}

// The token has passed the indices below `to`. Each unanswered intent but our own explains one.
void Intents::skip_spent(KeyChange& change, std::uint64_t to, std::uint64_t own_intents) {
  KeyRecord& key = change.key();
  to = std::min(to, key.end_index);
  if (to <= key.next_index) return;
  const auto skip = [&](std::uint64_t count, const char* cause) {
    if (count == 0) return;
    change.log({.event = event::skip,
                .index = key.next_index,
                .count = count,
                .detail = as_detail({{token_member, cause}})},
               &mac_key_);
    key.next_index += count;
  };
  const std::uint64_t unanswered = token_history({change, mac_key_}, key).unanswered;
  skip(std::min(to - key.next_index, unanswered - std::min(unanswered, own_intents)),
       "its answer was lost");
  if (key.next_index < to) {
    pool().hooks().log(Level::warning,
                       "the token has spent " + std::to_string(to - key.next_index) +
                           " of the indices of key " + in_quotes(key.name) +
                           " outside hbsign, from index " + std::to_string(key.next_index) +
                           " on; find out who else has its PIN");
  }
  skip(to - key.next_index, "spent outside hbsign");
}

void Intents::freeze(std::uint64_t index, std::uint64_t used_below) {
  const std::string fault = "has gone back to index " + std::to_string(index) + " from index " +
                            std::to_string(used_below);
  const std::string cause = "the token of key " + in_quotes(order_.key().name) + " " + fault;
  try {
    KeyChange change{pool(), order_.key()};
    if (change.key().state == KeyState::active) {
      change.key().state = KeyState::frozen;
      change.log({.event = event::freeze, .detail = as_detail({{token_member, fault}})}, &mac_key_);
      commit(change);
    }
  } catch (const Error& error) {
    throw Error{Failure::unsafe, cause + ", and the key could not be frozen: " + error.what(),
                remedy::token_went_back};
  }
  throw Error{Failure::unsafe, cause + ", so it was restored or copied; the key is now frozen",
              remedy::token_went_back};
}

// It says who asked, as the `sign` entry will.
LogEntry Intents::entry_of(const char* event, std::size_t item,
                           const nlohmann::ordered_json& more) const {
  auto detail = nlohmann::ordered_json::parse(order_.context().evidence);
  detail.update(more);
  return {.event = event,
          .file = order_.request().items[item].name,
          .sha256 = to_bytes(order_.sha256(item)),
          .request_id = order_.request().id,
          .detail = as_detail(detail),
          .evidence = order_.fingerprint()};
}

void Intents::commit(KeyChange& change) {
  change.commit();
  order_.key_ = change.key();
  own_sequence_ = change.key().sequence;
}

}  // namespace hbsign::state

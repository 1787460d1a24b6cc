// What an operator does to a key between signatures.
#include <algorithm>

#include "state/keys/key_change.hpp"
#include "state/keys/seal.hpp"
#include "state/signing/session.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

void check_target(std::uint64_t to, std::uint64_t least, std::uint64_t most) {
  if (to < least) {
    throw Error{Failure::usage,
                "index " + std::to_string(to) + " would move backwards: every index below " +
                    std::to_string(least) + " is spent",
                Reason::target_too_low,
                {std::to_string(least)}};
  }
  if (to > most) {
    throw Error{Failure::usage,
                "index " + std::to_string(to) + " lies beyond the key's range, which ends at " +
                    std::to_string(most),
                "give a lower index, or use \"hbsign key retire\""};
  }
}

void void_reservations(Database& database, KeyRecord& key) {
  key.void_below = key.next_index;
  schema().searches.erase(database, "WHERE key_id = $1", {key.id});
}

}  // namespace

std::string KeyStatus::state() const {
  if (key.state == KeyState::retired) return "retired";
  if (frozen) return "frozen";
  return key.remaining() == 0 ? "exhausted" : "active";
}

KeyStatus Key::status() const {
  KeyChange change{*pool_, info_};
  return {change.key(), change.frozen(), change.testimony()};
}

KeyInfo Key::advance(std::uint64_t to) const {
  KeyChange change{*pool_, info_};
  change.require_active();
  check_target(to, change.key().next_index, change.key().end_index);
  change.skip_to(to);
  change.commit();
  return change.key();
}

KeyInfo Key::recover(const Recovery& recovery) const {
  pool_->borrow()->database().check_integrity();
  KeyChange change{*pool_, info_, recovery.without_witness ? IfMissing::create : IfMissing::fail};
  KeyRecord& key = change.key();
  const std::optional<Testimony>& testimony = change.testimony();
  if (key.state == KeyState::retired || (testimony && testimony->state == KeyState::retired)) {
    throw Error{Failure::exhausted, "key " + in_quotes(key.name) + " was retired for good",
                "use its successor, or create one with \"hbsign keygen\""};
  }
  if (key.witnessed && change.channel().witness() == nullptr) change.require_unfrozen();
  if (!testimony && change.trouble() && !(recovery.without_witness && recovery.end)) {
    throw Error{Failure::unsafe,
                "no witness can say what key " + in_quotes(key.name) + " signed or split off",
                change.trouble()->reason(), change.trouble()->details()};
  }

  std::uint64_t least = key.next_index;
  std::uint64_t end = key.end_index;
  if (testimony) {
    least = std::max(least, testimony->next_index);
    end = std::min(end, testimony->end_index);
  }
  if (recovery.end > end) {
    throw Error{Failure::usage,
                "an end at " + std::to_string(*recovery.end) +
                    " would take back indices that this " + "store does not own",
                Reason::end_too_high,
                {std::to_string(end)}};
  }
  if (!change.frozen() && key.remaining() > 0 && recovery.end && *recovery.end <= key.next_index) {
    throw Error{Failure::usage,
                "an end at " + std::to_string(*recovery.end) +
                    " would give up all that is left of a key that is not frozen",
                Reason::end_leaves_nothing};
  }
  // Another copy may have split off, or spent, all that this one had left.
  end = std::max(recovery.end.value_or(end), key.next_index);
  check_target(recovery.to, least, std::max(end, least));

  // A split that the witness may never have seen could since have gone to someone else.
  if (change.trouble()) {
    schema().splits.erase(change.database(), "WHERE key_id = $1 AND written = 0", {key.id});
  }
  key.end_index = end;
  change.skip_to(std::min(recovery.to, end));
  void_reservations(change.database(), key);
  key.state = KeyState::active;
  change.take_over();
  change.log({.event = event::recover,
              .index = key.next_index,
              .count = key.remaining(),
              .detail = testimony ? "checked against the witness" : "without a witness",
              .evidence = testimony ? testimony->head : Bytes{}});
  change.commit();
  return key;
}

KeyStatus Key::retire() const {
  KeyChange change{*pool_, info_};
  KeyRecord& key = change.key();
  if (key.state != KeyState::retired) {
    change.log({event::retire, key.next_index, key.remaining()});
    key.state = KeyState::retired;
    void_reservations(change.database(), key);
  }
  change.commit();
  return {key, change.trouble(), change.testimony()};
}

bool Session::change_passphrase(const std::optional<Secret>& passphrase) const {
  const auto& [key, secret, sealed_seed] = *unlocked_;
  Bytes resealed = seal(secret, passphrase);
  KeyChange change{*key.pool_, key.info()};
  change.require_unfrozen();
  if (change.key().sealed_seed != sealed_seed) {
    throw Error{Failure::retry,
                "the passphrase of " + in_quotes(key.info().name) + " changed meanwhile",
                "try again with the new one"};
  }
  change.key().sealed_seed = std::move(resealed);
  change.log({event::passwd});
  try {
    change.commit();
  } catch (const Error& error) {
    throw error.with_hint("the new passphrase may be in force already, so keep both");
  }
  return change.database().purge();
}

}  // namespace hbsign::state

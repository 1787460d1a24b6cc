// What an operator does to a key between signatures.
#include "state/protocol/upkeep.hpp"

#include "state/protocol/key_change.hpp"
#include "state/protocol/session.hpp"
#include "state/secret/seal.hpp"
#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

KeyStatus status_of(KeyChange& change, std::optional<Error> frozen) {
  const bool vouches = witness_vouches(change.standing());
  return {change.key(), std::move(frozen), vouches ? change.witness_head() : std::nullopt,
          change.pinned()};
}

}  // namespace

void check_target(std::uint64_t to, std::uint64_t least, std::uint64_t most) {
  if (to < least) {
    throw Error{Failure::usage,
                "index " + std::to_string(to) + " would move backwards: every index below " +
                    std::to_string(least) + " is spent",
                "give --to " + std::to_string(least) + " or more"};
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

std::string KeyStatus::state() const {
  if (key.state == KeyState::retired) return "retired";
  if (frozen) return "frozen";
  return key.remaining() == 0 ? "exhausted" : "active";
}

KeyStatus Key::status() const {
  KeyChange change{*pool_, info_, Intent::read};
  return status_of(change, change.frozen());
}

KeyInfo Key::advance(std::uint64_t to) const {
  KeyChange change{*pool_, info_};
  change.require_active();
  check_target(to, change.key().next_index, change.key().end_index);
  change.skip_to(to);
  change.commit();
  return change.key();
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
  return status_of(change, change.trouble());
}

bool Key::pin() const {
  KeyChange change{*pool_, info_};
  if (const std::optional<Error> trouble = change.trouble()) throw Error{*trouble};
  if (!change.key().witnessed) {
    throw Error{Failure::usage, "key " + in_quotes(info_.name) + " has no witness to pin",
                "move it to a store that has one, with \"hbsign key split\""};
  }
  change.pin();
  change.commit();
  change.connection().renew_store_record(Renewal::pin);
  return change.pinned();
}

bool Session::change_passphrase(const Key& range, const std::optional<Secret>& passphrase) const {
  const auto& [key, secret, sealed_seed] = *unlocked_;
  const KeyInfo& info = range.info();
  // Only this session's own seal has vouched for any terms.
  if (info.public_key != secret.public_key || info.formats != key.info().formats ||
      info.parameters.name() != secret.parameters.name()) {
    throw damaged("the record of key " + in_quotes(info.name));
  }
  // Moved into another row, such a seal would let the key sign with no witness.
  if (key.info().witnessed && !info.witnessed) {
    throw Error{Failure::unsafe,
                "range " + in_quotes(info.name) + " claims to have no witness, and " +
                    in_quotes(key.info().name) + " has one",
                "change the passphrase of each range by its own name"};
  }
  Bytes resealed = seal(secret, info, passphrase);
  KeyChange change{*range.pool_, info};
  // A retired copy stays out of step for good, and must not keep the old seal alive.
  const bool bystander = info.id != key.info().id && change.key().state == KeyState::retired;
  if (const std::optional<Error> trouble = change.trouble(); trouble && !bystander)
    throw Error{*trouble};
  check_terms(change.key());
  if (info.id == key.info().id && change.key().sealed_seed != sealed_seed) {
    throw Error{Failure::retry, "the passphrase of " + in_quotes(info.name) + " changed meanwhile",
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

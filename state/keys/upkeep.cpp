#include "state/keys/upkeep.hpp"

#include <algorithm>

#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

void check_target(std::uint64_t to, std::uint64_t least, std::uint64_t most) {
  if (to < least) {
    throw Error{Failure::usage,
                "--to " + std::to_string(to) + " would move backwards: every index below " +
                    std::to_string(least) + " is spent",
                "give --to " + std::to_string(least) + " or more"};
  }
  if (to > most) {
    throw Error{Failure::usage,
                "--to " + std::to_string(to) + " lies beyond the key's range, which ends at " +
                    std::to_string(most),
                "give a lower index, or use \"hbsign key retire\""};
  }
}

void skip_to(KeyChange& change, std::uint64_t to) {
  KeyRecord& key = change.key();
  if (to <= key.next_index) return;
  change.log({event::skip, key.next_index, to - key.next_index});
  key.next_index = to;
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

KeyStatus key_status(Store& store, const KeyRecord& key) {
  KeyChange change = store.change(key);
  return {change.key(), change.frozen(), change.testimony()};
}

KeyRecord advance_key(Store& store, const KeyRecord& key, std::uint64_t to) {
  KeyChange change = store.change(key);
  change.require_active();
  check_target(to, change.key().next_index, change.key().end_index);
  skip_to(change, to);
  change.commit();
  return change.key();
}

KeyRecord recover_key(Store& store, const KeyRecord& known, const Recovery& recovery) {
  store.database().check_integrity();
  KeyChange change =
      store.change(known, recovery.without_witness ? IfMissing::create : IfMissing::fail);
  KeyRecord& key = change.key();
  const std::optional<Testimony>& testimony = change.testimony();
  if (key.state == KeyState::retired || (testimony && testimony->state == KeyState::retired)) {
    throw Error{Failure::exhausted, "key " + in_quotes(key.name) + " was retired for good",
                "use its successor, or create one with \"hbsign keygen\""};
  }
  if (key.witnessed && store.witness() == nullptr) change.require_unfrozen();
  if (!testimony && change.trouble() && !(recovery.without_witness && recovery.end)) {
    throw Error{Failure::unsafe,
                "no witness can say what key " + in_quotes(key.name) + " signed or split off",
                change.trouble()->hint()};
  }

  std::uint64_t least = key.next_index;
  std::uint64_t end = key.end_index;
  if (testimony) {
    least = std::max(least, testimony->next_index);
    end = std::min(end, testimony->end_index);
  }
  if (recovery.end > end) {
    throw Error{Failure::usage,
                "--end " + std::to_string(*recovery.end) + " would take back indices that this " +
                    "store does not own",
                "give --end " + std::to_string(end) + " or less"};
  }
  if (!change.frozen() && key.remaining() > 0 && recovery.end && *recovery.end <= key.next_index) {
    throw Error{Failure::usage,
                "--end " + std::to_string(*recovery.end) +
                    " would give up all that is left of a key that is not frozen",
                "leave out --end, or use \"hbsign key retire\""};
  }
  // Another copy may have split off, or spent, all that this one had left.
  end = std::max(recovery.end.value_or(end), key.next_index);
  check_target(recovery.to, least, std::max(end, least));

  // A split that the witness may never have seen could since have gone to someone else.
  if (change.trouble()) {
    schema().splits.erase(store.database(), "WHERE key_id = $1 AND written = 0", {key.id});
  }
  key.end_index = end;
  skip_to(change, std::min(recovery.to, end));
  void_reservations(store.database(), key);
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

KeyStatus retire_key(Store& store, const KeyRecord& known) {
  KeyChange change = store.change(known);
  KeyRecord& key = change.key();
  if (key.state != KeyState::retired) {
    change.log({event::retire, key.next_index, key.remaining()});
    key.state = KeyState::retired;
    void_reservations(store.database(), key);
  }
  change.commit();
  return {key, change.trouble(), change.testimony()};
}

KeyRecord reseal_key(Store& store, const KeyRecord& key, Bytes sealed_seed) {
  KeyChange change = store.change(key);
  change.require_unfrozen();
  if (change.key().sealed_seed != key.sealed_seed) {
    throw Error{Failure::retry, "the passphrase of " + in_quotes(key.name) + " changed meanwhile",
                "try again with the new one"};
  }
  change.key().sealed_seed = std::move(sealed_seed);
  change.log({event::passwd});
  try {
    change.commit();
  } catch (const Error& error) {
    throw error.with_hint("the new passphrase may be in force already, so keep both");
  }
  return change.key();
}

KeyRecord freeze_key(Store& store, const KeyRecord& known, const std::string& reason,
                     std::uint64_t used_below) {
  KeyChange change = store.change(known);
  KeyRecord& key = change.key();
  if (key.state == KeyState::retired) return key;
  skip_to(change, std::min(used_below, key.end_index));
  key.state = KeyState::frozen;
  change.log({.event = event::freeze, .detail = reason});
  change.commit();
  return key;
}

}  // namespace hbsign::state

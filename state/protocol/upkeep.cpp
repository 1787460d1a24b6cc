#include "state/protocol/upkeep.hpp"

#include <algorithm>

#include "state/protocol/key_change.hpp"
#include "state/protocol/token_history.hpp"
#include "state/secret/seal.hpp"

namespace hbsign::state {
namespace {

// Like: removed "release"; added "operations"; now opened by any 2 of ...
std::string describe_new_lock(const Custody& before, const KeyInfo& after) {
  const auto missing = [](const char* verb, const Custody& from, const Custody& in) {
    std::string text;
    for (const Custodian& one : from.custodians) {
      if (std::ranges::count(in.custodians, one) == 0) text += verb + in_quotes(one.name) + "; ";
    }
    return text;
  };
  return missing("removed ", before, after.custody) + missing("added ", after.custody, before) +
         "now " + after.describe_lock();
}

}  // namespace

KeyInfo advance(const Session& session, std::uint64_t to, const Author& author) {
  const Author holder = session.vouch_for(author);
  KeyChange change{session.key().pool(), session.key().info()};
  change.require_active();
  check_target(to, change.key().next_index, change.key().end_index);
  check_token_can_skip(change.key(), change.key().next_index, to);
  change.skip_to(to, holder);
  change.commit();
  return change.key();
}

KeyInfo retire(const Key& key, const Author& author) {
  KeyChange change{key.pool(), key.info()};
  if (const std::optional<Error> trouble = change.trouble()) {
    throw Error{Failure::unsafe,
                "nothing was retired, since other copies would not hear of it: " +
                    std::string{trouble->what()},
                trouble->hint() + "; then retire it"};
  }
  if (KeyRecord& row = change.key(); row.state != KeyState::retired) {
    change.log_change({.event = event::retire,
                       .index = row.next_index,
                       .count = row.remaining(),
                       .detail = "retired for good"},
                      author);
    row.state = KeyState::retired;
    change.void_reservations();
  }
  change.commit();
  return change.key();
}

bool pin(const Session& session, const Author& author) {
  const Key& key = session.key();
  const Author holder = session.vouch_for(author);
  KeyChange change{key.pool(), key.info()};
  if (const std::optional<Error> trouble = change.trouble()) throw Error{*trouble};
  if (!change.key().witnessed) {
    throw Error{Failure::usage, "key " + in_quotes(key.info().name) + " has no witness to pin",
                "move it to a store that has one, with \"hbsign key split\""};
  }
  change.log_change({.event = event::pin, .detail = "pinned to its witness"}, holder);
  change.commit();
  return !change.witness_head().value().placement.empty();
}

void change_lock(const Session& session, const Key& range, const Lock& lock, const Author& author) {
  const Key& key = session.key();
  const KeyInfo& info = range.info();
  require_seed(key.info(), NeedsSeed::resealing);
  // Only this session's own seal has vouched for any terms.
  if (info.public_key != key.info().public_key || info.formats != key.info().formats ||
      info.parameters.name() != key.info().parameters.name()) {
    throw damaged("the record of key " + in_quotes(info.name));
  }
  // Moved into another row, such a seal would let the key sign with no witness.
  if (key.info().witnessed && !info.witnessed) {
    throw Error{Failure::unsafe,
                "range " + in_quotes(info.name) + " claims to have no witness, and " +
                    in_quotes(key.info().name) + " has one",
                "change each range by its own name, with --this-range"};
  }
  const Author holder = session.vouch_for(author);
  KeySecrets secrets = session.secrets();
  secrets.lock = lock;
  Bytes resealed = seal(secrets, info);
  KeyChange change{range.pool(), info};
  // A retired copy stays out of step for good, and must not keep the old seal alive.
  const bool bystander = info.id != key.info().id && change.key().state == KeyState::retired;
  if (const std::optional<Error> trouble = change.trouble(); trouble && !bystander)
    throw Error{*trouble};
  check_terms(change.key());
  if (info.id == key.info().id && change.key().sealed_seed != session.sealed()) {
    throw Error{Failure::retry, "key " + in_quotes(info.name) + " was sealed anew meanwhile",
                "try again with its new passphrase or custodians"};
  }
  KeyRecord& row = change.key();
  const Custody before = std::exchange(row.custody, lock.custody());
  row.sealed = !lock.is_open();
  row.sealed_seed = std::move(resealed);
  change.log_change({.event = lock.quorum > 0 ? event::custodians : event::passwd,
                     .detail = describe_new_lock(before, row)},
                    holder);
  try {
    change.commit();
  } catch (const Error& error) {
    throw error.with_hint(
        "the new seal may be in force already, so keep the old and the new passphrases");
  }
}

Custody current_custody(const Key& key) {
  return reload_key(key.pool().borrow()->database(), key.info()).custody;
}

void check_custodian(const Key& key, const PassphraseKey& present) {
  check_custodian(reload_key(key.pool().borrow()->database(), key.info()), present);
}

void record_unlocking(const Session& session, const Author& author) {
  const Author holder = session.vouch_for(author);
  KeyChange change{session.key().pool(), session.key().info()};
  change.require_unfrozen();
  change.log_change({.event = event::unlock, .detail = "opened for a service"}, holder);
  change.commit();
}

bool purge_old_seals(const Key& key) { return key.pool().borrow()->database().purge(); }

}  // namespace hbsign::state

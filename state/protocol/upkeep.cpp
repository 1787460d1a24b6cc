#include "state/protocol/upkeep.hpp"

#include "state/protocol/key_change.hpp"
#include "state/secret/seal.hpp"

namespace hbsign::state {

KeyInfo advance(const Key& key, std::uint64_t to) {
  KeyChange change{key.pool(), key.info()};
  change.require_active();
  check_target(to, change.key().next_index, change.key().end_index);
  change.skip_to(to);
  change.commit();
  return change.key();
}

KeyInfo retire(const Key& key) {
  KeyChange change{key.pool(), key.info()};
  if (const std::optional<Error> trouble = change.trouble()) {
    throw Error{Failure::unsafe,
                "nothing was retired, since other copies would not hear of it: " +
                    std::string{trouble->what()},
                trouble->hint() + "; then retire it"};
  }
  if (KeyRecord& row = change.key(); row.state != KeyState::retired) {
    change.log({event::retire, row.next_index, row.remaining()});
    row.state = KeyState::retired;
    change.void_reservations();
  }
  change.commit();
  return change.key();
}

bool pin(const Key& key) {
  KeyChange change{key.pool(), key.info()};
  if (const std::optional<Error> trouble = change.trouble()) throw Error{*trouble};
  if (!change.key().witnessed) {
    throw Error{Failure::usage, "key " + in_quotes(key.info().name) + " has no witness to pin",
                "move it to a store that has one, with \"hbsign key split\""};
  }
  change.pin();
  change.commit();
  change.connection().renew_store_record(Renewal::pin);
  return change.pinned();
}

void change_passphrase(const Session& session, const Key& range,
                       const std::optional<Secret>& passphrase) {
  check_new_passphrase(passphrase);
  const Key& key = session.key();
  const KeyInfo& info = range.info();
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
                "change the passphrase of each range by its own name, with --this-range"};
  }
  Bytes resealed = seal(session.secrets(), info, passphrase);
  KeyChange change{range.pool(), info};
  // A retired copy stays out of step for good, and must not keep the old seal alive.
  const bool bystander = info.id != key.info().id && change.key().state == KeyState::retired;
  if (const std::optional<Error> trouble = change.trouble(); trouble && !bystander)
    throw Error{*trouble};
  check_terms(change.key());
  if (info.id == key.info().id && change.key().sealed_seed != session.sealed()) {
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
}

bool purge_old_seals(const Key& key) { return key.pool().borrow()->database().purge(); }

}  // namespace hbsign::state

#include "state/protocol/key_change.hpp"

#include "state/protocol/remedies.hpp"
#include "state/store/migration.hpp"
#include "state/store/schema.hpp"
#include "state/witness/head.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {
namespace {

KeyRecord locked_key(Database& database, const KeyInfo& key, Intent intent) {
  if (intent != Intent::read) database.lock_row(schema().keys.name, key.id);
  return reload_key(database, key);
}

Replay replay_since(Database& database, const KeyRecord& key, const WitnessHead& witness_head) {
  Replay replay{witness_head.head, witness_head.next_index, witness_head.end_index};
  read_entries(database, key, witness_head.sequence, [&](const LogEntry& entry) {
    replay.apply(entry);
    return replay.chained;
  });
  return replay;
}

Error frozen_error(const KeyInfo& key, const std::string& cause, const std::string& remedy) {
  return {Failure::unsafe, "key " + in_quotes(key.name) + " is frozen: " + cause, remedy};
}

Error lagging(const std::string& cause, const KeyInfo& key) {
  return {Failure::retry, cause + " of key " + in_quotes(key.name),
          "try again when it has caught up, or ask the primary"};
}

}  // namespace

KeyChange::KeyChange(ConnectionPool& pool, const KeyInfo& key, Intent intent)
    : connection_{pool.borrow(key.id)},
      seen_{ask_witness(key, intent)},
      transaction_{database(), intent == Intent::read ? Access::snapshot : Access::write},
      key_{locked_key(database(), key, intent)} {
  const std::optional<WitnessHead>& said = seen_.witness_head;
  seen_.store_placement = database().placement(schema().keys.name, key_.id);
  if (said) seen_.since = replay_since(database(), key_, *said);
  standing_ = compare(key_, seen_);
  continues_ = continues(key_, seen_);
  pinned_ = said && !said->placement.empty();

  // Without a record the wrong witness may have been named. If the right one has the head
  // that this store has, what follows is a change like any other that it has yet to hear of.
  if (key_.witnessed && !said) anchor_ = key_.head;
  if (said && continues_) anchor_ = said->head;

  if (key_.reuse == Reuse::none && connection_->format() == 1)
    key_.reuse = reuse_in_log(database(), key_);
  if (said && (said->reuse == Reuse::proven || key_.reuse == Reuse::none)) key_.reuse = said->reuse;

  if (standing_ == Standing::store_stale && database().is_standby())
    throw lagging("this standby is behind the witness", key_);
  if ((standing_ == Standing::witness_behind || standing_ == Standing::witness_silent) &&
      connection_->witness()->is_standby()) {
    throw lagging("the witness is a standby, and is behind the store", key_);
  }
  if (intent != Intent::read && !key_.witnessed && has_unknown_part(seen_.store_placement)) {
    throw placement_unknown();
  }
  if (intent == Intent::check && said) lock_->require_writable(pinned_);
}

// All of this comes before the transaction, so that no lock of the witness is awaited within one.
Observation KeyChange::ask_witness(const KeyInfo& key, Intent intent) {
  if (intent >= Intent::change) connection_->migrate();
  Witness* const witness = connection_->witness();
  if (witness == nullptr) return {};

  const bool create = intent == Intent::restart && key.witnessed;
  lock_ = witness->lock(key.witness_name(), create ? IfMissing::create : IfMissing::fail);
  Observation seen{.witness_named = true, .witness_is_database = witness->always_placed()};
  const std::optional<std::string> record = lock_->read();
  if (record) seen.witness_head = from_record(*record, key.witness_name());
  if (seen.witness_head && !seen.witness_head->placement.empty())
    seen.witness_placement = lock_->placement();

  seen.witness_knows_key = record || knows_other_range(*witness, key);
  if (!record && seen.witness_knows_key) {
    const std::string note = connection_->identity().import_note_name(key.range_id);
    seen.witness_expects_range = witness->lock(note, IfMissing::fail)->read().has_value();
  }
  return seen;
}

std::optional<Error> KeyChange::trouble() const {
  const auto because = [&](const std::string& cause, const std::string& remedy) {
    return frozen_error(key_, cause, remedy);
  };
  const auto recover_store = [&] {
    return "use the current store if there is one; otherwise stop every copy and run \"hbsign key "
           "recover NAME --to INDEX\" with INDEX at least " +
           std::to_string(std::max(key_.next_index, seen_.witness_head.value().next_index));
  };
  switch (standing_) {
    case Standing::unwitnessed:
    case Standing::agrees:
    case Standing::ahead:
      break;
    case Standing::store_stale:
      return because(
          "this store does not continue from its witness, so it was restored or changed, or a copy "
          "of it is in use",
          recover_store());
    case Standing::store_moved:
      return because("its database was restored or copied", recover_store());
    case Standing::witness_unnamed:
      return because("it has a witness, but none was given", remedy::witness_unnamed);
    case Standing::witness_silent:
      return because(connection_->witness()->description() +
                         (seen_.witness_knows_key ? " has a damaged record" : " has no record") +
                         " of it, so this store may be an old copy",
                     remedy::witness_silent);
    case Standing::witness_disowned:
      return because(key_.witnessed ? "its witness knows the key, but not this range of it"
                                    : "the store says that it has no witness, which cannot be so",
                     remedy::witness_disowned);
    case Standing::witness_moved:
      return because(connection_->witness()->description() +
                         " was restored, copied or moved, so it may have missed signatures",
                     remedy::restored_or_moved);
    case Standing::witness_behind:
      return because("its witness is behind this store, so the witness was restored",
                     remedy::witness_restored);
    case Standing::store_unproven:
      return because("its database was restored, copied or promoted from a replica",
                     remedy::restored_or_moved);
  }
  return std::nullopt;
}

std::optional<Error> KeyChange::frozen() const {
  if (!is_healthy(standing_)) return trouble();
  if (key_.state == KeyState::retired) return std::nullopt;
  if (key_.reuse == Reuse::proven)
    return frozen_error(key_, "an audit proved that an index was used twice", remedy::reuse_proven);
  if (key_.state == KeyState::active) return std::nullopt;
  return frozen_error(key_, "an audit found an index that was used without this store",
                      remedy::frozen_by_audit);
}

void KeyChange::require_unfrozen() const {
  if (const auto reason = frozen()) throw Error{*reason};
}

void KeyChange::require_active() const {
  if (key_.state == KeyState::retired) {
    throw Error{Failure::exhausted, "key " + in_quotes(key_.name) + " is retired",
                "use its successor, or create one with \"hbsign keygen\""};
  }
  require_unfrozen();
}

void KeyChange::take_over() {
  if (const std::optional<WitnessHead>& said = seen_.witness_head) {
    key_.witnessed = true;
    key_.sequence = std::max(key_.sequence, said->sequence);
    anchor_ = said->head;
  } else {
    pinned_ = connection_->pins_new_keys();
  }
  standing_ = key_.witnessed ? Standing::ahead : Standing::unwitnessed;
}

const LogEntry& KeyChange::log(LogEntry entry, const MacKey* mac_key) {
  return last_entry_.emplace(append_to_log(database(), key_, std::move(entry), mac_key));
}

void KeyChange::skip_to(std::uint64_t index) {
  if (index <= key_.next_index) return;
  log({event::skip, key_.next_index, index - key_.next_index});
  key_.next_index = index;
}

void KeyChange::void_reservations() {
  key_.void_below = key_.next_index;
  schema().searches.erase(database(), "WHERE key_id = $1", {key_.id});
}

void KeyChange::skip_stray(std::uint64_t index) {
  stray_ = index;
  skip_to(std::min(index + 1, key_.end_index));
}

void KeyChange::commit() {
  const bool healthy = is_healthy(standing_);
  if (!healthy && key_.state == KeyState::active) require_unfrozen();
  const std::optional<WitnessHead>& said = seen_.witness_head;

  // Even a mere retry must not rely on a change that the witness lacks. The entry makes this a
  // real commit, which syncs that change too, in case its writer died before doing so.
  if (!last_entry_ && standing_ == Standing::ahead) log({event::resync});
  if (last_entry_) {
    key_.anchor = anchor_;
    // Only a recovery may end trouble, so until then the row keeps the placement that betrays it.
    if (healthy) key_.placement = database().next_placement(schema().keys.name);
    save_key(database(), key_);
  }
  if (healthy && said && !moves_forward(*said, head_of(key_))) throw damaged("a key's record");
  if (healthy && key_.witnessed) lock_->require_writable(pinned_);
  if (!healthy && said && witness_vouches(standing_)) pass_on_findings(*said);
  transaction_.commit();

  // Even if it says this already: the write that made it so may have failed to reach the disk.
  if (healthy && key_.witnessed) write_witness(head_of(key_));
}

// What an audit proves is a fact about the key, whichever copy has proved it. The witness
// hears first: once this copy has noted it, a second audit finds nothing new.
void KeyChange::pass_on_findings(WitnessHead said) {
  const bool unspent = stray_ && said.next_index <= *stray_ && *stray_ < said.end_index;
  if (unspent) {
    said.next_index = *stray_ + 1;
    said.state = std::max(said.state, KeyState::frozen);
  }
  if (key_.reuse == Reuse::proven) said.reuse = Reuse::proven;
  if (unspent || key_.reuse == Reuse::proven) write_witness(said);
}

void KeyChange::write_witness(const WitnessHead& witness_head) {
  pinned_ = connection_->write_head(*lock_, key_.witness_name(), witness_head, pinned_);
}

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

}  // namespace hbsign::state

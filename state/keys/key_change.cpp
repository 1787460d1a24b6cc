#include "state/keys/key_change.hpp"

#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

KeyRecord locked_key(Database& database, const KeyRecord& key) {
  database.lock_row(schema().keys.name, key.id);
  return reload_key(database, key);
}

Error freeze(const KeyRecord& key, const std::string& reason, const std::string& hint) {
  return {Failure::unsafe, "key " + in_quotes(key.name) + " is frozen: " + reason, hint};
}

// How to recover when only the operator knows what was signed and what was split off.
std::string recover_unwitnessed(const KeyRecord& key) {
  return "run \"hbsign key recover NAME --to INDEX --end END --no-witness\", with INDEX beyond "
         "every index ever used and END at or below every range split off (this store says " +
         std::to_string(key.next_index) + " and " + std::to_string(key.end_index) +
         ", but may be out of date)";
}

}  // namespace

KeyChange::KeyChange(Database& database, Witness* witness, const KeyRecord& key,
                     IfMissing witness_record)
    : database_{database},
      lock_{key.witnessed && witness != nullptr ? witness->lock(key.witness_name(), witness_record)
                                                : nullptr},
      transaction_{database, Access::write},
      key_{locked_key(database, key)},
      head_before_{key_.head} {
  trouble_ = examine(witness);
}

std::optional<Error> KeyChange::examine(Witness* witness) {
  std::string recover = recover_unwitnessed(key_);
  if (key_.witnessed) {
    if (!lock_) {
      return freeze(key_, "it has a witness, but none was given",
                    "name it with --witness or HBSIGN_WITNESS");
    }
    const std::optional<std::string> record = lock_->read();
    if (record) testimony_ = from_record(*record, key_.witness_name());
    if (!testimony_) {
      return freeze(key_,
                    witness->description() + (record ? " has a damaged record" : " has no record") +
                        " of it, so this store may be an old copy",
                    "name the right witness with --witness, and never keep a store in a CI cache; "
                    "if the witness is lost, " +
                        recover);
    }
    recover = "run \"hbsign key recover NAME --to INDEX\" with INDEX at least " +
              std::to_string(std::max(key_.next_index, testimony_->next_index));
    if (*testimony_ != testimony_of(key_) && testimony_->head != key_.anchor) {
      return freeze(
          key_,
          testimony_->sequence >= key_.sequence
              ? "its witness has seen changes that this store has not, so the store "
                "was restored or a copy of it is in use"
              : "it does not continue from its witness, so one of them was restored or "
                "copied",
          "use the current store if there is one; otherwise stop every copy and " + recover);
    }
  }
  if (key_.placement != database_.placement(schema().keys.name, key_.id)) {
    return freeze(key_, "its database was restored, copied or promoted from a replica",
                  "make sure that the old database is out of use, then " + recover);
  }
  return std::nullopt;
}

std::optional<Error> KeyChange::frozen() const {
  if (trouble_ || key_.state != KeyState::frozen) return trouble_;
  return freeze(key_, "an audit found an index that was used twice or without this store",
                "see \"hbsign log\"; after a reuse, retire the key and replace it; otherwise "
                "\"hbsign key recover\" thaws it");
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

void KeyChange::log(LogEntry entry) {
  append_to_log(database_, key_, std::move(entry));
  changed_ = true;
}

Bytes KeyChange::next_anchor() const {
  if (testimony_) return trouble_ ? Bytes{} : testimony_->head;
  // The wrong witness may have been named. If the right one has the head that this store had, the
  // retirement is a change like any other that it has yet to hear of.
  return key_.witnessed && key_.state == KeyState::retired ? head_before_ : Bytes{};
}

void KeyChange::commit() {
  if (trouble_ && key_.state == KeyState::active) throw Error{*trouble_};
  const bool tell_witness = key_.witnessed && !trouble_;

  if (tell_witness) lock_->require_writable();

  // Even a mere retry must not rely on a change that the witness lacks. The entry makes this a
  // real commit, which syncs that change too, in case its writer died before doing so.
  if (!changed_ && tell_witness && testimony_ != testimony_of(key_)) log({event::resync});
  if (changed_) {
    key_.anchor = next_anchor();
    // Only a recovery may end trouble, so until then the row keeps the placement that betrays it.
    if (!trouble_) key_.placement = database_.next_placement(schema().keys.name);
    save_key(database_, key_);
  }
  transaction_.commit();
  // Even if it says this already: the write that made it so may have failed to reach the disk.
  if (tell_witness) lock_->write(to_record(testimony_of(key_), key_.witness_name()));
}

}  // namespace hbsign::state

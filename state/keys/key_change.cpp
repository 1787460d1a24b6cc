#include "state/keys/key_change.hpp"

#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

KeyRecord locked_key(Database& database, const KeyInfo& key) {
  database.lock_row(schema().keys.name, key.id);
  return reload_key(database, key);
}

Error freeze(const KeyRecord& key, const std::string& cause, Reason reason,
             const std::optional<Testimony>& testimony = {}) {
  const std::uint64_t least = std::max(key.next_index, testimony ? testimony->next_index : 0);
  return {Failure::unsafe,
          "key " + in_quotes(key.name) + " is frozen: " + cause,
          reason,
          {std::to_string(least), std::to_string(key.end_index)}};
}

}  // namespace

KeyChange::KeyChange(Pool& pool, const KeyInfo& key, IfMissing witness_record)
    : channel_{pool.borrow()},
      lock_{key.witnessed && channel_->witness() != nullptr
                ? channel_->witness()->lock(key.witness_name(), witness_record)
                : nullptr},
      transaction_{database(), Access::write},
      key_{locked_key(database(), key)},
      head_before_{key_.head} {
  trouble_ = examine();
}

std::optional<Error> KeyChange::examine() {
  if (key_.witnessed) {
    if (!lock_)
      return freeze(key_, "it has a witness, but none was given", Reason::witness_unnamed);
    const std::optional<std::string> record = lock_->read();
    if (record) testimony_ = from_record(*record, key_.witness_name());
    if (!testimony_) {
      return freeze(key_,
                    channel_->witness()->description() +
                        (record ? " has a damaged record" : " has no record") +
                        " of it, so this store may be an old copy",
                    Reason::witness_silent);
    }
    if (*testimony_ != testimony_of(key_) && testimony_->head != key_.anchor) {
      return freeze(key_,
                    testimony_->sequence >= key_.sequence
                        ? "its witness has seen changes that this store has not, so the store "
                          "was restored or a copy of it is in use"
                        : "it does not continue from its witness, so one of them was restored or "
                          "copied",
                    Reason::store_stale, testimony_);
    }
  }
  if (key_.placement != database().placement(schema().keys.name, key_.id)) {
    return freeze(key_, "its database was restored, copied or promoted from a replica",
                  testimony_ ? Reason::store_stale : Reason::store_unproven, testimony_);
  }
  return std::nullopt;
}

std::optional<Error> KeyChange::frozen() const {
  if (trouble_ || key_.state != KeyState::frozen) return trouble_;
  return freeze(key_, "an audit found an index that was used twice or without this store",
                Reason::frozen_by_audit);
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
  append_to_log(database(), key_, std::move(entry));
  changed_ = true;
}

void KeyChange::skip_to(std::uint64_t index) {
  if (index <= key_.next_index) return;
  log({event::skip, key_.next_index, index - key_.next_index});
  key_.next_index = index;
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
    if (!trouble_) key_.placement = database().next_placement(schema().keys.name);
    save_key(database(), key_);
  }
  transaction_.commit();
  // Even if it says this already: the write that made it so may have failed to reach the disk.
  if (tell_witness) lock_->write(to_record(testimony_of(key_), key_.witness_name()));
}

}  // namespace hbsign::state

#include "state/protocol/key_change.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "state/protocol/remedies.hpp"
#include "state/secret/seal.hpp"
#include "state/store/migration.hpp"
#include "state/store/schema.hpp"
#include "state/store/sql/wait.hpp"
#include "state/witness/head.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {
namespace {

KeyRecord locked_key(Database& database, const KeyInfo& key, Intent intent) {
  if (intent != Intent::read) database.lock_row(schema().keys.name, key.id);
  return reload_key(database, key);
}

Error lagging(const std::string& cause, const KeyInfo& key) {
  return {Failure::retry, cause + " of key " + in_quotes(key.name),
          "try again when it has caught up, or ask the primary"};
}

bool is_worth_retry(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return error.failure() == Failure::retry;
  } catch (...) {
    return false;
  }
}

// Whether the log has the entry with the hash `to`, at or after the one of `from`. A break between
// them may have put this log in the place of another, so the witness never took it in its time.
bool leads_to(Database& database, const KeyInfo& key, const WitnessHead& from,
              const WitnessHead& to) {
  Replay replay{from.head, from.next_index, from.end_index};
  read_entries(database, reload_key(database, key), from.sequence, [&](const LogEntry& entry) {
    if (entry.sequence <= to.sequence) replay.apply(entry);
    replay.chained &= entry.sequence > to.sequence || !entry.is_break();
    return entry.sequence < to.sequence;
  });
  return replay.chained && replay.head == to.head;
}

}  // namespace

KeyChange::KeyChange(ConnectionPool& pool, const KeyInfo& key, Intent intent,
                     std::shared_ptr<LogTail> tail)
    : pool_{pool},
      connection_{pool.borrow(key.id)},
      seen_{ask_witness(key, intent)},
      transaction_{database(), intent == Intent::read ? Access::snapshot : Access::write},
      key_{locked_key(database(), key, intent)},
      tail_{std::move(tail)} {
  seen_.store_placement = database().placement(schema().keys.name, key_.id);
  judge(intent);
}

KeyChange::KeyChange(ConnectionPool& pool, const KeyRecord& key, NewRow)
    : pool_{pool},
      connection_{pool.borrow()},
      seen_{ask_witness(key, Intent::change)},
      transaction_{database(), Access::write},
      key_{key} {
  database().lock_row(schema().store.name, 1);
  seen_.store_placement = key_.placement = database().next_placement(schema().keys.name);
  judge(Intent::change);
}

// The store commits first and the witness follows. So the witness must have at least what the store
// had seen of it before the question, and at most what the store has after the answer.
Observation KeyChange::ask_witness(const KeyInfo& key, Intent intent) {
  if (intent >= Intent::change) connection_->migrate();
  Witness* const witness = connection_->witness();
  if (witness == nullptr) return {};

  const auto before = key.id == 0 ? std::nullopt : std::optional{reload_key(database(), key)};
  if (before) anchor_ = before->anchor;
  const auto last = intent == Intent::next_step ? pool_.last_record(key.id) : std::nullopt;
  const bool is_current = before && last && last->name() == key.witness_name() && last->head() &&
                          last->head()->head == before->head;
  record_ = is_current ? *last : RangeRecord{*witness, key.witness_name()};
  pool_.remember(key.id, record_);

  Observation seen{.witness_named = true,
                   .witness_knows_key = record_.exists() || knows_other_range(*witness, key),
                   .witness_is_database = witness->facts().kind == WitnessFacts::postgres,
                   .witness_head = record_.head(),
                   .witness_placement = record_.placement()};
  if (!record_.exists() && seen.witness_knows_key) {
    const std::string note = connection_->store_record().value().import_note_name(key.range_id);
    seen.witness_expects_range = witness->read(note).has_value();
  }
  return seen;
}

void KeyChange::judge(Intent intent) {
  const std::optional<WitnessHead>& said = witness_head();
  if (said) {
    Replay& since = seen_.since.emplace(Replay{said->head, said->next_index, said->end_index});
    seen_.witness_had_more = anchor_.empty() && key_.sequence != said->sequence;
    read_entries(database(), key_, said->sequence, [&](const LogEntry& entry) {
      since.apply(entry);
      seen_.witness_had_more |=
          since.head == anchor_ || (entry.is_break() && entry.evidence != said->head);
      if (!seen_.witness_had_more) unwitnessed_.push_back(entry);
      return since.chained;
    });
  }
  standing_ = compare(key_, seen_);
  continues_ = continues(key_, seen_);

  if (key_.reuse == Reuse::none && connection_->format() == 1)
    key_.reuse = reuse_in_log(database(), key_);
  if (said && (said->reuse == Reuse::proven || key_.reuse == Reuse::none)) key_.reuse = said->reuse;

  if (standing_ == Standing::store_stale && database().is_standby())
    throw lagging("this standby is behind the witness", key_);
  if ((standing_ == Standing::witness_behind || standing_ == Standing::witness_silent) &&
      connection_->witness()->facts().is_standby) {
    throw lagging("the witness is a standby, and is behind the store", key_);
  }
  if (intent != Intent::read && !key_.witnessed && has_unknown_part(seen_.store_placement)) {
    throw placement_unknown();
  }
  if (intent == Intent::check && said) connection_->witness()->check_writable(record_.name());
}

std::optional<Error> KeyChange::trouble() const {
  if (is_healthy(standing_)) return std::nullopt;
  Witness* const witness = connection_->witness();
  return frozen_because(standing_, key_, seen_,
                        witness != nullptr ? witness->facts().description : "");
}

std::optional<Error> KeyChange::frozen() const {
  if (!is_healthy(standing_)) return trouble();
  if (key_.state == KeyState::retired) return std::nullopt;
  if (key_.reuse == Reuse::proven)
    return frozen_error(key_, "an audit proved that an index was used twice", remedy::reuse_proven);
  if (key_.state == KeyState::active) return std::nullopt;
  if (key_.hsm) return frozen_in_hsm(key_);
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
  if (const std::optional<WitnessHead>& said = witness_head()) {
    key_.witnessed = true;
    if (!continues_) unwitnessed_.clear();
    continues_ |= key_.head == said->head;
    key_.sequence = std::max(key_.sequence, said->sequence);
  }
  taking_over_ = true;
  standing_ = key_.witnessed ? Standing::ahead : Standing::unwitnessed;
}

void KeyChange::read_backwards(const std::function<bool(const LogEntry&)>& visit) {
  if (tail_) return tail_->read_backwards(database(), key_, visit);
  read_log_backwards(database(), key_, visit);
}

std::exception_ptr KeyChange::attempt(const std::function<void(KeyChange&)>& work) {
  KeyRecord key_before = key_;
  const std::size_t entries_before = unwitnessed_.size();
  const bool changed_before = changed_;
  std::exception_ptr failure;
  database().execute("SAVEPOINT step");
  try {
    work(*this);
  } catch (...) {
    failure = std::current_exception();
    key_ = std::move(key_before);
    unwitnessed_.resize(entries_before);
    changed_ = changed_before;
    try {
      database().execute("ROLLBACK TO step");
    } catch (const Error&) {
      if (is_worth_retry(failure)) std::rethrow_exception(failure);  // Why the engine has ended it.
      throw;  // A refusal is for its own caller only.
    }
  }
  database().execute("RELEASE step");
  return failure;
}

const LogEntry& KeyChange::log(LogEntry entry, const MacKey* mac_key) {
  changed_ = true;
  logged_bytes_ +=
      entry.size() + (entry.event == event::sign ? key_.parameters.signature_size() : 0);
  unwitnessed_.push_back(append_to_log(database(), key_, std::move(entry), mac_key));
  if (tail_) tail_->keep(unwitnessed_.back(), key_.head);
  return unwitnessed_.back();
}

void KeyChange::log_change(LogEntry entry, Author author) {
  if (entry.sets_seal()) author = author.with("seal", to_hex(digest_of_seal(key_.sealed_seed)));
  entry.detail = author.record_of(entry.detail);
  log(std::move(entry), author.mac_key());
}

void KeyChange::skip_to(std::uint64_t index, const Author& author) {
  if (index <= key_.next_index) return;
  log_change({.event = event::skip,
              .index = key_.next_index,
              .count = index - key_.next_index,
              .detail = "given up"},
             author);
  key_.next_index = index;
}

void KeyChange::void_reservations() {
  key_.void_below = key_.next_index;
  schema().searches.erase(database(), "WHERE key_id = $1", {key_.id});
}

void KeyChange::skip_stray(std::uint64_t index, const Author& author) {
  stray_ = index;
  skip_to(std::min(index + 1, key_.end_index), author);
}

// Usually the writer of what the witness lacks is alive, and is about to append it.
bool KeyChange::witness_catches_up() {
  using std::chrono::milliseconds;
  const Wait wait{pool_.hooks(), milliseconds{100}};
  do {
    const RangeRecord now{*connection_->witness(), record_.name()};
    const std::optional<WitnessHead>& said = now.head();
    if (said && !said->left && !now.is_displaced() && said->head == key_.head &&
        said->next_index == key_.next_index && said->state == key_.state &&
        said->reuse == key_.reuse) {
      record_ = now;
      unwitnessed_.clear();
      return true;
    }
  } while (wait.pause(milliseconds{5}));
  return false;
}

void KeyChange::commit() {
  const bool healthy = is_healthy(standing_);
  if (!healthy && key_.state == KeyState::active) require_unfrozen();
  const std::optional<WitnessHead>& said = witness_head();

  // Even a mere retry must not rely on a change that the witness lacks. The entry makes this a
  // real commit, which syncs that change too, in case its writer died before doing so.
  if (!changed_ && standing_ == Standing::ahead && !witness_catches_up()) log({event::resync});
  // Only a recovery may end trouble, so until then the row keeps the cells that betray it.
  if (changed_ && healthy) {
    const auto is_anchor = [&](const LogEntry& entry) { return entry.hash() == key_.anchor; };
    if (said && std::ranges::none_of(unwitnessed_, is_anchor)) key_.anchor = said->head;
    key_.placement = database().next_placement(schema().keys.name);
  }
  if (changed_) save_key(database(), key_);
  if (healthy && said && !moves_forward(*said, head_of(key_))) throw damaged("a key's record");
  if (healthy && key_.witnessed) connection_->witness()->check_writable(record_.name());
  if (!healthy && witness_vouches(standing_)) pass_on_findings();
  transaction_.commit();
  if (healthy && key_.witnessed) tell_witness();
}

void KeyChange::commit_as_witnessed() {
  if (key_.head != witness_head().value().head) throw std::logic_error{"an unwitnessed head"};
  key_.void_below = key_.next_index;
  key_.placement = database().next_placement(schema().keys.name);
  save_key(database(), key_);
  transaction_.commit();
}

// What an audit proves is a fact about the key, whichever copy has proved it. The witness
// hears first: once this copy has noted it, a second audit finds nothing new.
void KeyChange::pass_on_findings() {
  Witness& witness = *connection_->witness();
  for (const Wait wait{pool_.hooks()}; wait.pause({}); record_ = {witness, record_.name()}) {
    if (!witness_head() || record_.is_displaced()) break;
    WitnessHead said = witness_head().value();
    // Below the witness's next index, only its whole log shows that the signature is no logged one.
    const bool is_stray =
        stray_ && *stray_ < said.end_index && (said.next_index <= *stray_ || said.has_whole_log());
    if (is_stray) {
      said.next_index = std::max(said.next_index, *stray_ + 1);
      said.state = std::max(said.state, KeyState::frozen);
    }
    if (key_.reuse == Reuse::proven) said.reuse = Reuse::proven;
    if ((!is_stray && key_.reuse != Reuse::proven) || record_.go_on(witness, said, {})) return;
  }
  throw Error{Failure::retry, "the witness kept changing", "try again"};
}

void KeyChange::tell_witness() {
  Witness& witness = *connection_->witness();
  WitnessHead ours = head_of(key_);
  ours.left = leaving_;
  const bool from_earlier_release = witness_head() && witness_head()->log_end == 0;
  if (from_earlier_release) connection_->store_record().value().pin();

  const auto append = [&] {
    if (!continues_) return record_.start_over(witness, ours);
    return record_.go_on(witness, ours, pack_entries(database(), key_, unwitnessed_, signed_));
  };
  if (changed_ || from_earlier_release || witness_head().value().reuse != ours.reuse) {
    for (const Wait wait{pool_.hooks()}; !append();) {
      record_ = {witness, record_.name()};
      if (follow_witness()) break;
      if (!wait.pause({})) wait.give_up({Failure::retry, "the witness kept changing", "try again"});
    }
  }
  if (!leaving_) record_.fill_log(witness, database(), key_);
  pool_.remember(key_.id, record_);
}

// Someone else has appended. If that was a signer of this store, the witness now has some or all of
// our entries, and the result says whether it has all. Otherwise this throws. Only the entries in
// memory are believed, and hashes that lead on from them: the store may have been rewritten since.
bool KeyChange::follow_witness() {
  const std::optional<WitnessHead>& said = witness_head();
  if (said && !record_.is_displaced()) {
    const bool has_all = leads_to(database(), key_, head_of(key_), *said);
    if (has_all && (!leaving_ || said->left)) return true;
    if (taking_over_ || (leaving_ && has_all)) {
      throw Error{Failure::retry, "key " + in_quotes(key_.name) + " changed meanwhile",
                  "stop its signers and every copy of the store, then try again"};
    }
    std::erase_if(unwitnessed_,
                  [&](const auto& entry) { return entry.sequence <= said->sequence; });
    Observation now = seen_;
    now.witness_head = said;
    Replay& since = now.since.emplace(Replay{said->head, said->next_index, said->end_index});
    for (const LogEntry& entry : unwitnessed_) since.apply(entry);
    const bool newly_marked = said->reuse == Reuse::proven && key_.reuse != Reuse::proven;
    if (!said->left && !newly_marked && continues(key_, now)) return false;
  }
  throw frozen_error(key_, "its witness was changed without this store, so a copy of it is in use",
                     remedy::recover_from_witness);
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

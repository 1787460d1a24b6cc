#include "state/protocol/recovery.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "state/protocol/key_change.hpp"
#include "state/protocol/rebuild.hpp"
#include "state/protocol/remedies.hpp"
#include "state/protocol/token_history.hpp"
#include "state/secret/seal.hpp"
#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

// The indices that both the store and the witness leave. Even a restored witness proves that the
// indices outside its bounds are gone.
struct Bounds {
  std::uint64_t least;
  std::uint64_t end;
};

// `row` is the key as the store had it. A split that the witness never saw has given nothing away.
Bounds bounds_of(KeyChange& change, const KeyRecord& row, bool has_witnessed_log) {
  const std::optional<WitnessHead>& said = change.witness_head();
  if (!said) return {row.next_index, row.end_index};
  const std::uint64_t own_end = has_witnessed_log && change.is_proven()
                                    ? first_delivered_index(change.database(), row)
                                    : row.end_index;
  return {std::max(row.next_index, said->next_index), std::min(own_end, said->end_index)};
}

Error retired_for_good(const KeyInfo& key) {
  return {Failure::exhausted, "key " + in_quotes(key.name) + " was retired for good",
          "use its successor, or create one with \"hbsign keygen\""};
}

void check_was_moved(KeyChange& change, const Bytes& head) {
  const KeyRecord& key = change.key();
  const std::optional<WitnessHead>& said = change.witness_head();
  if (said ? !change.continues_witness() : key.witnessed) {
    throw Error{Failure::unsafe,
                "the store and the witness of key " + in_quotes(key.name) +
                    " do not agree, so they were not simply moved",
                "leave out --moved; \"hbsign status NAME\" says what is wrong"};
  }
  if (head == (said ? said->head : key.head)) return;
  throw Error{Failure::unsafe,
              "this copy of key " + in_quotes(key.name) +
                  " is not at that head, so it is not the one that was last in use",
              "stop the signers at the old place, and move it again; if that is gone, " +
                  remedy::recover_unwitnessed};
}

void check_may_recover(KeyChange& change, const Recovery& recovery, const Bounds& bounds) {
  const KeyRecord& key = change.key();
  const std::optional<WitnessHead>& said = change.witness_head();
  const bool stays_disowned =
      change.standing() == Standing::witness_disowned && !key.witnessed && !said;
  if (change.standing() == Standing::witness_unnamed || stays_disowned) change.require_unfrozen();

  const bool answered = recovery.without_witness && recovery.to && recovery.end;
  if (recovery.moved_from) check_was_moved(change, *recovery.moved_from);
  // These hints name no index: the true bounds may be far tighter.
  if (!change.is_proven() && (said || answered)) {
    if (recovery.to && *recovery.to < bounds.least) {
      throw Error{Failure::usage, "index " + std::to_string(*recovery.to) + " is spent",
                  remedy::witness_restored};
    }
    if (recovery.end > bounds.end) {
      throw Error{Failure::usage, "this store does not own the indices up to that end",
                  remedy::witness_restored};
    }
  }
  if (const std::optional<Error> trouble = change.trouble();
      trouble && !change.is_proven() && !answered && !recovery.moved_from) {
    throw Error{Failure::unsafe,
                "no witness can say what key " + in_quotes(key.name) + " signed or split off",
                trouble->hint()};
  }
  if (key.reuse == Reuse::proven && !recovery.accept_reuse) {
    throw Error{Failure::unsafe,
                "an audit proved that key " + in_quotes(key.name) + " used an index twice",
                remedy::reuse_proven};
  }
  const bool by_audit = key.state == KeyState::frozen || (said && said->state == KeyState::frozen);
  if (by_audit && key.reuse != Reuse::proven && !recovery.to) {
    if (key.hsm) throw frozen_in_hsm(key);
    throw Error{Failure::unsafe,
                "an audit found that a copy of key " + in_quotes(key.name) + " has signed",
                remedy::frozen_by_audit};
  }
}

// An audit of a store that nothing vouches for cannot tell a copy's signature from that of a range
// which was split off. It leaves both in the log, and the operator's bounds must leave them out.
void check_audited_indices(KeyChange& change, std::uint64_t to, std::uint64_t end) {
  if (change.key().state != KeyState::frozen) return;
  read_log_backwards(change.database(), change.key(), [&](const LogEntry& entry) {
    if (entry.event == event::freeze && entry.count == 1 && to <= entry.index &&
        entry.index < end) {
      throw Error{Failure::usage,
                  "an audit has seen a signature with index " + std::to_string(entry.index),
                  remedy::witness_restored};
    }
    return entry.event == event::freeze || entry.event == event::skip ||
           entry.event == event::resync;
  });
}

void check_end(KeyChange& change, std::uint64_t end, const Bounds& bounds) {
  const KeyRecord& key = change.key();
  const auto [least, most] = bounds;
  if (end > most) {
    throw Error{Failure::usage,
                "an end at " + std::to_string(end) +
                    " would take back indices that this store does not own",
                "give --end " + std::to_string(most) + " or less"};
  }
  // A copy that has gone on may have split off just what this one had left. A lower end, or the
  // range's own start, is a mistake.
  const bool plausible = change.frozen() && end == least && end > key.first_index;
  if (end <= least && most > least && !plausible) {
    throw Error{Failure::usage,
                "an end at " + std::to_string(end) + " would give up all that is left of key " +
                    in_quotes(key.name),
                "--end is where this range stops, not where it starts; to give the range up, use "
                "\"hbsign key retire\""};
  }
}

struct Fetched {
  Bytes head;                  // The witness's, at the time.
  Bytes missing_head;          // The store's, unless that log has it.
  FetchedLog log = {};         // If it has entries that the store lacks.
  bool lacks_entries = false;  // Of those that the store has seen the witness take.
  bool has_later_seal = false;
};

// Fetching the log may take long, so no transaction is open meanwhile. With --to, the operator
// accepts a gap.
Fetched fetch_log(const Key& range, const Recovery& recovery, FetchedLog& log) {
  std::optional<KeyChange> view{std::in_place, range.pool(), range.info(), Intent::read};
  const RangeRecord record = view->record();
  const KeyRecord row = view->key();
  const Standing standing = view->standing();
  const std::optional<WitnessHead>& said = record.head();
  Fetched fetched{said ? said->head : Bytes{}, row.head};
  if (!said || !said->has_whole_log() || said->sequence == 0 || view->continues_witness() ||
      standing == Standing::witness_behind || (said->left && row.sequence >= said->sequence)) {
    return fetched;
  }
  view.reset();
  try {
    if (!log || log->head() != said->head)
      log = std::make_shared<WitnessedLog>(*range.pool().borrow()->witness(), record);
    bool has_anchor = row.anchor.empty();
    log->read([&](const LogEntry& entry, const auto&) {
      has_anchor |= entry.previous == row.anchor || entry.hash() == row.anchor ||
                    (entry.event == event::recover && entry.evidence == row.anchor);
      if (entry.sequence == row.sequence && entry.hash() == row.head) fetched.missing_head.clear();
      fetched.has_later_seal |= entry.sequence > row.sequence &&
                                (entry.event == event::passwd || entry.event == event::custodians);
    });
    fetched.lacks_entries = !has_anchor;
    // A witness that stayed in place has the log that counts. Otherwise the store's is the later.
    if (has_anchor || standing == Standing::store_stale) fetched.log = log;
    if (has_anchor) return fetched;
    throw Error{Failure::unsafe,
                "the witness lacks entries of key " + in_quotes(row.name) +
                    " that this store has seen it take, so it was restored, or recovered from an "
                    "older copy",
                "use a later copy of the store if there is one"};
  } catch (const Error& error) {
    if (error.failure() != Failure::unsafe) throw;
    if (recovery.to || said->left) return fetched;
    throw error.with_hint(
        "or add --to INDEX, beyond every index that was used, to go on with a gap in the log");
  }
}

const char* grounds_of(const KeyChange& change, const Recovery& recovery, const Fetched& fetched) {
  if (recovery.moved_from) return recovered::after_move;
  if (!change.is_proven()) return recovered::unwitnessed;
  if (change.standing() != Standing::store_stale) return recovered::in_step;
  if (!fetched.log) return recovered::by_head;
  return fetched.lacks_entries ? recovered::from_other_log : recovered::from_log;
}

// A range that is retired, or has left this witness, never signs here again. Its store still takes
// the log: for audits, or to finish a move that was cut short.
void refuse_if_closed(KeyChange& change, const FetchedLog& log) {
  KeyRecord& key = change.key();
  const std::optional<WitnessHead>& said = change.witness_head();
  if (key.state == KeyState::retired) throw retired_for_good(key);
  if (!said || (!said->left && said->state != KeyState::retired)) return;
  if (log && !change.record().is_displaced()) {
    rebuild_from(*log, change.database(), key);
    key.state = said->state;
    change.commit_as_witnessed();
  }
  throw said->state == KeyState::retired ? retired_for_good(key) : change.trouble().value();
}

void warn_of_losses(const Key& range, const LogEntry& recovery, bool older_seal) {
  const auto warn = [&](const char* text) { range.pool().hooks().log(Level::warning, text); };
  if (recovery.is_break())
    warn("the log may lack entries from before this recovery, as audits will say");
  if (older_seal) {
    warn(
        "this copy opens with the passphrase or custodians of its own time, which were changed "
        "since; change them again");
  }
}

// A store that was moved with its key may import again. One that was restored may have forgotten an
// import, and a later move must not hide that.
void settle_store_record(Connection& connection, StoreRecord::Trust trust) {
  if (std::optional<StoreRecord> record = connection.store_record())
    record->change({StoreRecord::Trust::displaced}, trust);
}

struct Plan {
  std::uint64_t to;
  std::uint64_t end;
  std::uint64_t lost;  // Unused indices that it gives up.
};

Plan plan_of(KeyChange& change, const Recovery& recovery, const Fetched& fetched) {
  const KeyRecord& key = change.key();
  const Bounds bounds = bounds_of(change, key, fetched.log && !fetched.lacks_entries);
  check_may_recover(change, recovery, bounds);
  if (change.standing() == Standing::store_stale && !fetched.log && !recovery.to) {
    throw Error{Failure::usage,
                "the witness has only the head of key " + in_quotes(key.name) +
                    ", so the entries that this store lacks are lost",
                "use a later copy of the store if there is one; otherwise add --to " +
                    std::to_string(bounds.least) + " or more, to go on with a gap in the log"};
  }
  if (recovery.end) check_end(change, *recovery.end, bounds);

  // Another copy may have split off, or spent, all that this one had left.
  const std::uint64_t spent =
      fetched.log ? change.witness_head().value().next_index : key.next_index;
  const std::uint64_t end = std::max(recovery.end.value_or(bounds.end), spent);
  // The copy that reused an index will have gone on from there.
  const std::uint64_t margin =
      key.reuse == Reuse::proven && end > bounds.least ? (end - bounds.least) / 2 : 0;
  const std::uint64_t to = recovery.to.value_or(bounds.least + margin);
  check_target(to, bounds.least, std::max(end, bounds.least));
  check_token_can_skip(key, bounds.least, to);
  check_audited_indices(change, to, end);
  const std::uint64_t left = bounds.end - std::min(bounds.least, bounds.end);
  return {to, end, left - std::min(left, end - std::min(to, end))};
}

// A backup has the seal of its day, and the witness holds no secret from which to mend that.
bool has_older_seal(KeyChange& change) {
  const std::optional<WitnessHead>& said = change.witness_head();
  return change.standing() == Standing::store_stale && said && !said->seal.empty() &&
         said->seal != digest_of_seal(change.key().sealed_seed);
}

}  // namespace

std::uint64_t indices_lost(const Key& range, const Recovery& recovery, FetchedLog& kept) {
  const Fetched fetched = fetch_log(range, recovery, kept);
  KeyChange view{range.pool(), range.info(), Intent::read};
  const std::optional<WitnessHead>& said = view.witness_head();
  const bool closed = said && (said->left || said->state == KeyState::retired);
  if (closed || view.key().state == KeyState::retired) return 0;
  return plan_of(view, recovery, fetched).lost;
}

KeyInfo recover(const Session& session, const Recovery& recovery, const Author& author,
                FetchedLog earlier) {
  const Key& range = session.key();
  range.pool().borrow()->database().check_integrity();
  const Author holder = session.vouch_for(author);
  const Fetched fetched = fetch_log(range, recovery, earlier);
  const FetchedLog& log = fetched.log;
  if (log && !fetched.missing_head.empty() && recovery.save_own_log)
    recovery.save_own_log(fetched.missing_head);
  KeyChange change{range.pool(), range.info()};
  KeyRecord& key = change.key();
  const std::optional<WitnessHead> said = change.witness_head();
  if ((log || change.standing() == Standing::store_stale) &&
      (!said || said->head != fetched.head)) {
    throw Error{Failure::retry,
                "a copy of the store is still signing with key " + in_quotes(key.name),
                "use that copy, or stop it and try again"};
  }
  refuse_if_closed(change, log);

  const Plan plan = plan_of(change, recovery, fetched);
  if (recovery.without_witness) settle_store_record(change.connection(), StoreRecord::Trust::lost);

  const bool older_seal = fetched.has_later_seal || has_older_seal(change);
  const bool was_displaced = change.standing() == Standing::witness_moved;
  LogEntry entry{.event = event::recover,
                 .detail = grounds_of(change, recovery, fetched),
                 .evidence = said ? said->head : Bytes{}};
  if (log) rebuild_from(*log, change.database(), key);
  // A split that the witness may never have seen could since have gone to someone else.
  if (entry.is_break())
    schema().splits.erase(change.database(), "WHERE key_id = $1 AND written = 0", {key.id});

  change.take_over();
  key.end_index = plan.end;
  change.skip_to(std::min(plan.to, plan.end), holder);
  change.void_reservations();
  key.state = KeyState::active;
  if (key.reuse == Reuse::proven) key.reuse = Reuse::accepted;
  entry.index = key.next_index;
  entry.count = key.remaining();
  change.log_change(entry, older_seal ? holder.with("older_seal", true) : holder);
  change.commit();
  warn_of_losses(range, entry, older_seal);
  if (recovery.moved_from && was_displaced)
    settle_store_record(change.connection(), StoreRecord::Trust::whole);
  return key;
}

}  // namespace hbsign::state

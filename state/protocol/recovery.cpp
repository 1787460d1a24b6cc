#include "state/protocol/recovery.hpp"

#include <algorithm>

#include "state/protocol/key_change.hpp"
#include "state/protocol/remedies.hpp"
#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

// The indices that both the store and the witness leave. Even a restored witness proves that the
// indices outside its bounds are gone.
struct Bounds {
  std::uint64_t least;
  std::uint64_t end;
};

Bounds bounds_of(KeyChange& change) {
  const KeyRecord& key = change.key();
  const std::optional<WitnessHead>& said = change.witness_head();
  if (!said) return {key.next_index, key.end_index};
  return {std::max(key.next_index, said->next_index), std::min(key.end_index, said->end_index)};
}

void check_may_recover(KeyChange& change, const Recovery& recovery) {
  const KeyRecord& key = change.key();
  const std::optional<WitnessHead>& said = change.witness_head();
  if (key.state == KeyState::retired || (said && said->state == KeyState::retired)) {
    throw Error{Failure::exhausted, "key " + in_quotes(key.name) + " was retired for good",
                "use its successor, or create one with \"hbsign keygen\""};
  }
  const bool stays_disowned =
      change.standing() == Standing::witness_disowned && !key.witnessed && !said;
  if (change.standing() == Standing::witness_unnamed || stays_disowned) change.require_unfrozen();

  const bool answered = recovery.without_witness && recovery.to && recovery.end;
  const bool moved_whole = recovery.moved && (said ? change.continues_witness() : !key.witnessed);
  if (recovery.moved && !moved_whole) {
    throw Error{Failure::unsafe,
                "the store and the witness of key " + in_quotes(key.name) +
                    " do not agree, so they were not simply moved",
                "leave out --moved; \"hbsign status NAME\" says what is wrong"};
  }
  // These hints name no index: the true bounds may be far tighter.
  if (const Bounds bounds = bounds_of(change); !change.is_proven() && (said || answered)) {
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
      trouble && !change.is_proven() && !answered && !moved_whole) {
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

void check_end(KeyChange& change, std::uint64_t end) {
  const KeyRecord& key = change.key();
  const auto [least, most] = bounds_of(change);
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

}  // namespace

KeyInfo recover(const Key& range, const Recovery& recovery) {
  range.pool().borrow()->database().check_integrity();
  KeyChange change{range.pool(), range.info(),
                   recovery.without_witness ? Intent::restart : Intent::change};
  KeyRecord& key = change.key();
  check_may_recover(change, recovery);
  if (recovery.end) check_end(change, *recovery.end);

  // Another copy may have split off, or spent, all that this one had left.
  const Bounds bounds = bounds_of(change);
  const std::uint64_t end = std::max(recovery.end.value_or(bounds.end), key.next_index);
  // The copy that reused an index will have gone on from there.
  const std::uint64_t margin =
      key.reuse == Reuse::proven && end > bounds.least ? (end - bounds.least) / 2 : 0;
  const std::uint64_t to = recovery.to.value_or(bounds.least + margin);
  check_target(to, bounds.least, std::max(end, bounds.least));
  check_audited_indices(change, to, end);
  if (recovery.without_witness) change.connection().renew_store_record(Renewal::restore);

  // A split that the witness may never have seen could since have gone to someone else.
  const bool unbroken =
      is_healthy(change.standing()) || change.standing() == Standing::store_moved || recovery.moved;
  if (!unbroken)
    schema().splits.erase(change.database(), "WHERE key_id = $1 AND written = 0", {key.id});

  const std::optional<WitnessHead>& said = change.witness_head();
  const char* const grounds = recovery.moved       ? recovered_after_move
                              : unbroken           ? recovered_in_step
                              : change.is_proven() ? "checked against the witness"
                                                   : "without a witness";
  change.take_over();
  key.end_index = end;
  change.skip_to(std::min(to, end));
  change.void_reservations();
  key.state = KeyState::active;
  if (key.reuse == Reuse::proven) key.reuse = Reuse::accepted;
  change.log({.event = event::recover,
              .index = key.next_index,
              .count = key.remaining(),
              .detail = grounds,
              .evidence = said ? said->head : Bytes{}});
  change.commit();
  if (recovery.moved) change.connection().renew_store_record(Renewal::move);
  return key;
}

}  // namespace hbsign::state

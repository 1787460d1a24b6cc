// Where an audit's logs come from, and what a store does about its findings.
#include <algorithm>
#include <set>

#include "state/log/audit.hpp"
#include "state/log/history.hpp"
#include "state/log/row_check.hpp"
#include "state/protocol/key_change.hpp"
#include "state/protocol/remedies.hpp"
#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

Audit::LogReader reader_of(Witness& witness, const RangeRecord& record) {
  return [&](const auto& visit) {
    read_witnessed_log(witness, record, [&](const LogEntry& entry, const auto&) { visit(entry); });
  };
}

// A first append that was cut short leaves less.
bool has_entries(Witness& witness, const std::string& name) {
  constexpr std::uint64_t least = 64;
  std::uint64_t size = 0;
  witness.read_log(name, 0, least, [&](ByteView piece) { size += piece.size(); });
  return size >= least;
}

void require_usable(KeyChange& view, bool is_named) {
  const KeyRecord& key = view.key();
  // A retired copy may stay out of step for good.
  const std::optional<Error> frozen = view.frozen();
  if (frozen && (is_named || key.state != KeyState::retired)) throw Error{*frozen};
  if (key.reuse != Reuse::none) {
    throw Error{Failure::unsafe,
                "an earlier audit proved that key " + in_quotes(key.name) + " used an index twice",
                "anyone may be able to forge with it: take it off your devices"};
  }
}

// Gives `history` what the store's log says, and throws if anything is wrong.
void audit_range(Audit& audit, const Key& range, bool is_named, History& history) {
  std::optional<KeyChange> view{std::in_place, range.pool(), range.info(), Intent::read};
  const RangeRecord record = view->record();
  const Standing standing = view->standing();
  // A store that is out of date has not heard of the later splits, but its witness has.
  const std::optional<WitnessHead>& said = record.head();
  const std::uint64_t end = said && !said->left ? said->end_index : view->key().end_index;
  RowCheck rows{view->database(), view->key()};
  history = audit.add_log(
      [&](const auto& visit) { read_log(view->database(), view->key(), visit); }, end, &rows);
  std::optional<Error> failure;
  try {
    require_usable(*view, is_named);
    rows.finish(history);
  } catch (const Error& error) {
    failure = error;
  }
  view.reset();  // Fetching the witness's log may take longer than a transaction may idle.

  if (said && witness_vouches(standing) && said->has_whole_log() && said->sequence > 0) {
    const BorrowedConnection connection = range.pool().borrow();
    const Audit::LogReader read = reader_of(*connection->witness(), record);
    if (failure && standing == Standing::store_stale) {
      audit.add_log(read, end);  // What such a store lacks is no stranger's.
    } else {
      read([](const LogEntry&) {});
    }
  }
  if (failure) throw Error{*failure};
}

// Where nothing vouches for the range, the strays may belong to one that was split off, and
// skipping past them would give up all below. The recovery then checks them against the operator's
// bounds.
void freeze(const Key& range, const std::string& cause, bool reused,
            const std::set<std::uint64_t>& strays, const Author& author) {
  KeyChange change{range.pool(), range.info()};
  KeyRecord& key = change.key();
  if (key.state == KeyState::retired && !reused) return;
  if (key.state != KeyState::retired) {
    if (!strays.empty() && change.is_proven()) change.skip_stray(*strays.rbegin(), author);
    for (const std::uint64_t index : change.is_proven() ? std::set<std::uint64_t>{} : strays)
      change.log_change(
          {.event = event::freeze, .index = index, .count = 1, .detail = "unknown to the log"},
          author);
    key.state = KeyState::frozen;
  }
  if (reused) key.reuse = Reuse::proven;
  change.log_change({.event = event::freeze, .detail = cause}, author);
  change.commit();
}

// A reuse marks every range. An unknown signature freezes the one that could still use its index.
void freeze_if_unsafe(const Audit& audit, const std::vector<Key>& ranges,
                      const std::vector<History>& histories, const Author& author) try {
  audit.require_safe();
} catch (const Error& finding) {
  const bool reused = audit.count(Finding::reused) > 0;
  const std::string what = finding.what() + ("; key " + in_quotes(ranges.front().info().name));
  std::optional<std::string> failure;
  for (std::size_t at = 0; at < ranges.size(); ++at) {
    std::set<std::uint64_t> strays;
    for (const std::uint64_t index : audit.indices(Finding::unknown)) {
      if (histories[at].is_open(index)) strays.insert(index);
    }
    try {
      if (reused || !strays.empty()) freeze(ranges[at], finding.what(), reused, strays, author);
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  if (failure) {
    throw Error{Failure::unsafe, what + " could not be frozen: " + *failure,
                "stop signing with it, and repeat this audit as the user that signs"};
  }
  throw Error{Failure::unsafe, what + " is now frozen",
              reused ? remedy::reuse_proven : remedy::frozen_by_audit};
}

}  // namespace

// What the signatures prove freezes the key even if something else is wrong as well.
void audit_ranges(Audit& audit, const Key& key, const Author& author) {
  std::vector<Key> ranges = key.other_ranges();
  ranges.insert(ranges.begin(), key);
  std::vector<History> histories(ranges.size());
  std::optional<Error> failure;
  for (std::size_t at = 0; at < ranges.size(); ++at) {
    try {
      audit_range(audit, ranges[at], at == 0, histories[at]);
    } catch (const Error& error) {
      if (!failure) failure = error;
    }
  }
  freeze_if_unsafe(audit, ranges, histories, author);
  if (failure) throw Error{*failure};
}

void audit_store(Audit& audit, const Key& key, const Author& author) {
  audit_ranges(audit, key, author);
  const BorrowedConnection connection = key.pool().borrow();
  connection->database().check_integrity();
  connection->identity();
  all_keys(connection->database());  // Every row, since a damaged one may be another range's.
  schema().splits.get(connection->database(), "", {});
}

void audit_witness(Audit& audit, const std::string& location, const Hooks& hooks) {
  const std::unique_ptr<Witness> witness = open_witness(location, hooks);
  const std::string what = witness->facts().description;
  std::optional<Error> failure;
  bool has_log = false;
  for (const std::string& name : witness->list(to_hex(sha256(audit.key().bytes)) + "-")) {
    const RangeRecord record{*witness, name};
    const std::optional<WitnessHead>& head = record.head();
    if (head ? head->sequence == 0 : !record.exists() && !has_entries(*witness, name)) continue;
    if (!head || record.is_displaced()) {
      throw Error{Failure::unsafe, what + " was damaged, restored or copied",
                  "audit the witness that the signers use, where it lies"};
    }
    if (head->has_whole_log()) {
      audit.add_log(reader_of(*witness, record), head->left ? 0 : head->end_index);
      has_log = true;
    }
    if (head->left || !head->has_whole_log()) audit.add_gap();
    if (head->reuse != Reuse::none || head->state == KeyState::frozen) {
      failure = {Failure::unsafe, "an earlier audit found that a copy of the key has signed",
                 "\"hbsign status\" at the store says more"};
    }
  }
  if (!has_log) {
    throw Error{Failure::usage, what + " has no log of this key",
                "check --witness and --pub; the log of a key from an earlier release arrives with "
                "its next change, or with \"hbsign key pin\""};
  }
  audit.require_safe();
  if (failure) throw Error{*failure};
}

}  // namespace hbsign::state

// At no moment may two witnesses both let the range sign. So the new one first gets a closed record
// with a random token, then the old record closes on an entry that names the token, and only that
// entry can open the new one.
#include "state/protocol/witness_move.hpp"

#include "state/protocol/key_change.hpp"

namespace hbsign::state {
namespace {

void append_or_retry(bool appended) {
  if (!appended) throw Error{Failure::retry, "the new witness changed meanwhile", "try again"};
}

void close_old_record(const Key& key, Witness& to, const Author& author) {
  RangeRecord there{to, key.info().witness_name()};
  if (there.exists() && !(there.head() && there.head()->left)) {
    throw Error{
        Failure::usage,
        to.facts().description + " already has a record of key " + in_quotes(key.info().name),
        "name the key's present witness with --witness, and another with --to"};
  }
  // A token that is waiting must stay, since another call may be about to close on it.
  if (!there.head() || there.head()->sequence != 0 || there.is_displaced()) {
    append_or_retry(
        there.start_over(to, {0, random_bytes(32), 0, 0, KeyState::frozen, Reuse::none, {}, true}));
  }
  const Bytes token = there.head().value().head;

  KeyChange change{key.pool(), key.info()};
  if (const std::optional<Error> trouble = change.trouble()) throw Error{*trouble};
  change.log_change(
      {.event = event::witness, .detail = "to " + to.facts().description, .evidence = token},
      author);
  change.leave_witness();
  change.commit();
}

KeyInfo open_new_record(const Key& key, Witness& to) {
  KeyChange view{key.pool(), key.info(), Intent::read};
  const KeyRecord& row = view.key();
  WitnessHead head = view.witness_head().value();
  RangeRecord there{to, row.witness_name()};
  Bytes token;
  bool is_open = false;
  read_log_backwards(view.database(), row, [&](const LogEntry& entry) {
    is_open |= there.head() && !there.head()->left && there.head()->head == entry.hash();
    if (entry.event == event::witness && entry.hash() == head.head) token = entry.evidence;
    return entry.sequence > head.sequence;
  });
  const bool awaited = there.head() && there.head()->left && there.head()->head == token;
  if (token.empty() || there.is_displaced() || view.record().is_displaced() ||
      !(is_open || awaited)) {
    throw Error{Failure::unsafe,
                "key " + in_quotes(row.name) +
                    " has left its witness, but not from this store for " + to.facts().description,
                "name the witness that it went to, which the current store's \"hbsign log\" shows"};
  }
  head.left = false;
  if (awaited) append_or_retry(there.start_over(to, head));
  there.fill_log(to, view.database(), row);
  append_or_retry(there.head().value().has_whole_log());
  view.connection().store_record().value().hand_over({to, view.connection().identity().id});
  return row;
}

}  // namespace

KeyInfo move_witness(const Session& session, const std::string& location, const Author& author) {
  const Key& key = session.key();
  if (!key.info().witnessed || location == no_witness) {
    throw Error{Failure::usage,
                "whether a key has a witness at all is fixed for the life of its range",
                "split all that is left off to a store that is set up the other way"};
  }
  const std::unique_ptr<Witness> to = open_witness(location, key.pool().hooks());
  bool has_left = false;
  {
    KeyChange view{key.pool(), key.info(), Intent::read};
    has_left = view.standing() == Standing::witness_left;
    if (const auto trouble = view.trouble(); trouble && !has_left) throw Error{*trouble};
    read_log(view.database(), view.key(),
             [](const LogEntry&) {});  // The new witness needs it whole.
  }
  to->check_fit_for_new_key();
  if (!has_left) close_old_record(key, *to, session.vouch_for(author));
  return open_new_record(key, *to);
}

}  // namespace hbsign::state

// The one way in which a key's state changes:
//
//   1. read the witness's record of the range;
//   2. begin a transaction, read the key, and compare() it with that record;
//   3. change it, with a log entry for each change;
//   4. commit the store;
//   5. append to the record the entries that it lacks, if nobody else has appended since.
//
// Nothing is signed or released before step 5 has returned. Until then the store is ahead of the
// witness, and any of its signers may take the entries there. If a copy of the store appends first,
// they no longer follow from the record, and the change that was never witnessed freezes with its
// store. So the witness is never locked across a transaction: it only has to take one of two
// appends.
#pragma once

#include "state/log/author.hpp"
#include "state/protocol/log_tail.hpp"
#include "state/store/connection.hpp"
#include "state/witness/standing.hpp"

namespace hbsign::state {

enum class Intent {
  read,   // Needs no right to write.
  check,  // Needs all that a change does, and makes none.
  change,

  // A change that follows one of those at once. If the store is still at the head that the witness
  // then had, step 1 is left out, since step 5 finds any difference.
  next_step
};

class KeyChange {
 public:
  // Steps 1 and 2.
  KeyChange(ConnectionPool& pool, const KeyInfo& key, Intent intent = Intent::change,
            std::shared_ptr<LogTail> tail = nullptr);

  // The same for a key that has no row yet, and an empty log. It locks the store's list of keys.
  struct NewRow {};
  KeyChange(ConnectionPool& pool, const KeyRecord& key, NewRow);

  Connection& connection() { return *connection_; }
  Database& database() { return connection_->database(); }
  KeyRecord& key() { return key_; }

  Standing standing() const { return standing_; }
  // Whether anyone but the operator can say how far the key has got, and what was split off.
  bool is_proven() const { return is_healthy(standing_) || witness_vouches(standing_); }
  bool continues_witness() const { return continues_; }

  // The head is nothing if the witness has no usable record. Its bounds always hold, but they are
  // the whole truth only if witness_vouches().
  const RangeRecord& record() const { return record_; }
  const std::optional<WitnessHead>& witness_head() const { return record_.head(); }

  // Why this store may not be the key's only and latest state, if so.
  std::optional<Error> trouble() const;

  // Why the key must not be used: trouble(), or what an audit found.
  std::optional<Error> frozen() const;

  void require_unfrozen() const;  // Throws Error.
  void require_active() const;    // Throws Error for a retired key too.

  // Recovery: this store is now the key's state, whatever the witness said. Unless the store's log
  // goes through the witness's head, that gets the whole of it anew.
  void take_over();

  void leave_witness() { leaving_ = true; }  // With this commit, the record closes for every copy.

  // As read_log_backwards(), from the last entry that this change has logged.
  void read_backwards(const std::function<bool(const LogEntry&)>& visit);

  // Runs `work`. If that throws, this undoes what it did and returns the exception, or throws it if
  // the whole transaction is lost.
  std::exception_ptr attempt(const std::function<void(KeyChange&)>& work);

  // Whether more work should wait for the next change, since a witness takes this one in one piece.
  bool is_full() const { return logged_bytes_ >= 2 << 20; }

  // With `mac_key`, the entry's detail is a JSON object, and gains a MAC.
  const LogEntry& log(LogEntry entry, const MacKey* mac_key = nullptr);

  // The row of a signature that was just logged, so that the witness gets it with no new reading.
  void keep_signed(const ReservationRecord& record) { signed_[record.index] = record; }

  // For all that is not signing. The entry's detail says what changes, and becomes the author's
  // record of that. A new seal must be in key() by now.
  void log_change(LogEntry entry, Author author);

  void skip_to(std::uint64_t index, const Author& author);  // Gives up every unused index below it.
  void void_reservations();  // None that is unsigned can be signed any more.

  // Like skip_to(), for an index that has signed without this store, and all below. Even a store
  // that is out of date tells its witness, so that the current one does not use that index.
  void skip_stray(std::uint64_t index, const Author& author);

  // Steps 4 and 5. A store in trouble can only freeze or retire its own copy.
  void commit();

  // Step 4 alone, for a row that was rebuilt from the witness's log and adds nothing to it.
  void commit_as_witnessed();

 private:
  Observation ask_witness(const KeyInfo& key, Intent intent);
  void judge(Intent intent);
  bool witness_catches_up();
  void pass_on_findings();
  void tell_witness();
  bool follow_witness();

  ConnectionPool& pool_;
  BorrowedConnection connection_;
  RangeRecord record_;
  Bytes anchor_;  // The row's, from before the witness was asked.
  Observation seen_;
  Transaction transaction_;
  KeyRecord key_;
  std::vector<LogEntry> unwitnessed_;  // The entries after the record's head.
  RowsByIndex signed_;
  std::shared_ptr<LogTail> tail_;  // May be null.
  std::size_t logged_bytes_ = 0;   // With the entries' signatures.
  Standing standing_{};
  bool continues_ = false;
  bool changed_ = false;
  bool taking_over_ = false;
  bool leaving_ = false;
  std::optional<std::uint64_t> stray_;
};

// Throws Error unless an operator's next index lies from `least` to `most`.
void check_target(std::uint64_t to, std::uint64_t least, std::uint64_t most);

}  // namespace hbsign::state

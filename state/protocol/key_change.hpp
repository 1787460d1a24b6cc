// The one way in which a key's state changes:
//
//   1. lock the witness, which every copy of the store must do too;
//   2. begin a transaction, read the key, and compare() it with the witness;
//   3. change it, with a log entry for each change;
//   4. commit the store, then write the witness.
//
// Nothing is signed or released before step 4 has returned. A crash within it leaves the store
// ahead of the witness by entries that can be replayed. If a copy of the store moves the witness on
// first, they no longer follow from it, and the change that was never witnessed freezes with its
// store.
#pragma once

#include "state/log/log.hpp"
#include "state/store/connection.hpp"
#include "state/witness/standing.hpp"

namespace hbsign::state {

enum class Intent {
  read,   // Needs no right to write.
  check,  // Needs all that a change does, and makes none.
  change,
  restart  // A change that may give the witness a record where it has none.
};

class KeyChange {
 public:
  KeyChange(ConnectionPool& pool, const KeyInfo& key,
            Intent intent = Intent::change);  // Steps 1 and 2.

  Connection& connection() { return *connection_; }
  Database& database() { return connection_->database(); }
  KeyRecord& key() { return key_; }

  Standing standing() const { return standing_; }
  // Whether anyone but the operator can say how far the key has got, and what was split off.
  bool is_proven() const { return is_healthy(standing_) || witness_vouches(standing_); }
  bool continues_witness() const { return continues_; }

  // Nothing if the witness has no usable record. Its bounds always hold, but they are the whole
  // truth only if witness_vouches().
  const std::optional<WitnessHead>& witness_head() const { return seen_.witness_head; }

  // Why this store may not be the key's only and latest state, if so.
  std::optional<Error> trouble() const;

  // Why the key must not be used: trouble(), or what an audit found.
  std::optional<Error> frozen() const;

  void require_unfrozen() const;  // Throws Error.
  void require_active() const;    // Throws Error for a retired key too.

  // Recovery: this store is now the key's state, whatever the witness said.
  void take_over();

  void pin() { pinned_ = true; }
  bool pinned() const { return pinned_; }

  // With `mac_key`, the entry's detail is a JSON object, and gains a MAC.
  const LogEntry& log(LogEntry entry, const MacKey* mac_key = nullptr);
  void skip_to(std::uint64_t index);  // Gives up every unused index below it.
  void void_reservations();           // None that is unsigned can be signed any more.

  // Like skip_to(), for an index that has signed without this store, and all below. Even a store
  // that is out of date tells its witness, so that the current one does not use that index.
  void skip_stray(std::uint64_t index);

  // Step 4. A store in trouble can only freeze or retire its own copy.
  void commit();

 private:
  Observation ask_witness(const KeyInfo& key, Intent intent);
  void pass_on_findings(WitnessHead said);
  void write_witness(const WitnessHead& witness_head);

  BorrowedConnection connection_;
  std::unique_ptr<WitnessLock> lock_;
  Observation seen_;
  Transaction transaction_;
  KeyRecord key_;
  Bytes anchor_;
  Standing standing_;
  bool continues_;
  bool pinned_;
  std::optional<std::uint64_t> stray_;
  std::optional<LogEntry> last_entry_;
};

// Throws Error unless an operator's next index lies from `least` to `most`.
void check_target(std::uint64_t to, std::uint64_t least, std::uint64_t most);

}  // namespace hbsign::state

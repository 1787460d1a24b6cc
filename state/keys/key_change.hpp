// The one way in which a key's state changes:
//
//   1. lock the witness, which every copy of the store must do too;
//   2. begin a transaction, read the key, and compare it with the witness;
//   3. change it, with a log entry for each change;
//   4. commit the store, then write the witness.
//
// Nothing is signed or released before step 4 has returned. A crash within it leaves the store
// ahead of the witness, and the key's anchor proves that: it is the head that the witness still
// has. If a copy of the store moves the witness on first, the anchor no longer matches, and the
// change that was never witnessed freezes with its store.
#pragma once

#include "state/keys/channel.hpp"
#include "state/log/log.hpp"
#include "state/witness/testimony.hpp"

namespace hbsign::state {

class KeyChange {
 public:
  // Steps 1 and 2.
  KeyChange(Pool& pool, const KeyInfo& key, IfMissing witness_record = IfMissing::fail);

  Channel& channel() { return *channel_; }
  Database& database() { return channel_->database(); }
  KeyRecord& key() { return key_; }

  // Nothing if the witness has no usable record.
  const std::optional<Testimony>& testimony() const { return testimony_; }

  // Why this store may not be the key's only and latest state, if so.
  const std::optional<Error>& trouble() const { return trouble_; }

  // Why the key must not be used: trouble(), or that an audit froze it.
  std::optional<Error> frozen() const;

  void require_unfrozen() const;  // Throws Error.
  void require_active() const;    // Throws Error for a retired key too.

  // Recovery: this store is now the key's state, whatever the witness said.
  void take_over() { trouble_.reset(); }

  void log(LogEntry entry);
  void skip_to(std::uint64_t index);  // Gives up every unused index below it.

  // Step 4. A store in trouble can only freeze or retire its own copy, and leaves the witness be.
  void commit();

 private:
  std::optional<Error> examine();
  Bytes next_anchor() const;

  Loan channel_;
  std::unique_ptr<WitnessLock> lock_;
  Transaction transaction_;
  KeyRecord key_;
  Bytes head_before_;
  std::optional<Testimony> testimony_;
  std::optional<Error> trouble_;
  bool changed_ = false;
};

}  // namespace hbsign::state

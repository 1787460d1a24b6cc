// One thread's connections to a store and its witness, and the pool that lends them.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "state/store/store.hpp"
#include "state/store/store_id.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {

struct StoreIdentity {
  std::string id;  // In hexadecimal.
  bool witnessed;
  std::string placement;

  bool has_id(const std::string& given) const { return given == id || given == checked_id(id); }
  std::string witness_name() const { return "store-" + id; }
  std::string import_note_name(const std::string& range_id) const {
    return witness_name() + "-import-" + range_id;
  }
};

// When the witness's record of the store itself is written anew.
enum class Renewal {
  new_key,       // So that a restore to before an import is noticed. One that has moved stays so.
  pin,           // Likewise, and it is pinned from now on.
  restore,       // If it has moved, it says so from now on: the store may have forgotten an import.
  move,          // On the operator's word, unless there was such a restore.
  moved_import,  // On the operator's word about imports themselves.
};

Error placement_unknown();

class Connection {
 public:
  Connection(const Location& location, const Hooks& hooks, IfMissing if_missing);

  Database& database() { return *database_; }
  StoreIdentity identity();
  void require_may_import();  // See state/protocol/new_key.hpp.
  bool pins_new_keys() const { return location_.pin_new_keys; }

  std::uint64_t format() const { return format_; }
  void migrate();  // Outside any transaction.

  // Null if there is none. A server is not contacted before the first call.
  Witness* witness();

  // The same for a new key, which on PostgreSQL needs a choice. Throws Error without one.
  Witness* chosen_witness();

  // Returns whether the record is pinned, which it cannot be where the file system cannot tell.
  bool write_head(WitnessLock& lock, const std::string& name, WitnessHead witness_head,
                  bool pinned);
  void renew_store_record(Renewal renewal);

 private:
  void create();
  bool may_import();
  void write_store_record(WitnessLock& lock, bool pinned);
  void warn_of(const std::string& what, const std::optional<std::string>& unsafe_file_system) const;

  const Location& location_;
  const Hooks& hooks_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Witness> witness_;
  std::uint64_t format_ = 0;
};

// Goes back to its pool when it is destroyed. Hold it for one step, and never across a search.
using BorrowedConnection = std::unique_ptr<Connection, std::function<void(Connection*)>>;

class ConnectionPool {
 public:
  ConnectionPool(Location location, Hooks hooks, IfMissing if_missing);

  const Hooks& hooks() const { return hooks_; }

  // Those who change a key, and so may wait for its witness, name it. They then hold up no other.
  BorrowedConnection borrow(std::uint64_t key_id = 0);

 private:
  const Location location_;
  const Hooks hooks_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::map<std::uint64_t, unsigned> lent_;
};

}  // namespace hbsign::state

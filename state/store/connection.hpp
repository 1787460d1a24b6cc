// One thread's connections to a store and its witness, and the pool that lends them.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "state/store/store.hpp"
#include "state/store/store_id.hpp"
#include "state/witness/range_record.hpp"
#include "state/witness/store_record.hpp"

namespace hbsign::state {

struct StoreIdentity {
  std::string id;  // In hexadecimal.
  bool witnessed;
  std::string placement;

  bool has_id(const std::string& given) const { return given == id || given == checked_id(id); }
};

Error placement_unknown();

class Connection {
 public:
  Connection(const Location& location, const Hooks& hooks, IfMissing if_missing);

  Database& database() { return *database_; }
  StoreIdentity identity();

  // See state/protocol/new_key.hpp. With `moved`, the operator answers for one import.
  void require_may_import(bool moved = false);

  std::uint64_t format() const { return format_; }
  void migrate();  // Outside any transaction.

  // Null if there is none. A server is not contacted before the first call.
  Witness* witness();

  // The same for a new key, which on PostgreSQL needs a choice. Throws Error without one.
  Witness* chosen_witness();

  std::optional<StoreRecord> store_record();  // Nothing if there is no witness.

 private:
  void create();
  bool may_import(bool moved);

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
  const HsmSettings& hsm() const { return location_.hsm; }

  // Store and witness are files, so one more connection needs no server's leave and no credentials.
  bool is_local() const;

  // Those who change a key, and so may wait for its witness, name it. They then hold up no other.
  BorrowedConnection borrow(std::uint64_t key_id = 0);

  // What this process last saw of a key's record, to spare the next step of a signature a read.
  std::optional<RangeRecord> last_record(std::uint64_t key_id);
  void remember(std::uint64_t key_id, const RangeRecord& record);

 private:
  const Location location_;
  const Hooks hooks_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::map<std::uint64_t, unsigned> lent_;
  std::map<std::uint64_t, RangeRecord> records_;
};

}  // namespace hbsign::state

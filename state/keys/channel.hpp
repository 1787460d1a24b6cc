// One thread's connections to a store and its witness, and the pool that lends them.
#pragma once

#include <condition_variable>
#include <mutex>

#include "state/library.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {

inline constexpr std::size_t store_id_size = 16;

struct StoreIdentity {
  std::string id;  // In hexadecimal.
  bool witnessed;
  std::string placement;

  std::string witness_name() const { return "store-" + id; }
};

class Channel {
 public:
  Channel(const Location& location, const Hooks& hooks, IfMissing if_missing);

  Database& database() { return *database_; }
  StoreIdentity identity();
  bool may_import();  // See Store.

  // Null if there is none. A server is not contacted before the first call.
  Witness* witness();

  // The same for a new key, which on PostgreSQL needs a choice. Throws Error without one.
  Witness* chosen_witness();

 private:
  void create();

  const Location& location_;
  const Hooks& hooks_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Witness> witness_;
};

// Goes back to its pool when it is destroyed. Hold it for one step, and never across a search.
using Loan = std::unique_ptr<Channel, std::function<void(Channel*)>>;

class Pool {
 public:
  Pool(Location location, Hooks hooks, IfMissing if_missing);

  const Hooks& hooks() const { return hooks_; }
  Loan borrow();

 private:
  const Location location_;
  const Hooks hooks_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Channel>> idle_;
  unsigned lent_ = 0;
};

}  // namespace hbsign::state

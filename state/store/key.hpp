// One range of one key.
#pragma once

#include "state/protocol/request.hpp"
#include "state/secret/passphrase.hpp"

namespace hbsign::state {

class ConnectionPool;
class Session;

class Key {
 public:
  Key(std::shared_ptr<ConnectionPool> pool, KeyInfo info)
      : pool_{std::move(pool)}, info_{std::move(info)} {}

  const KeyInfo& info() const { return info_; }  // As it was when this handle was made.
  KeyStatus status() const;
  std::vector<Key> other_ranges() const;  // Of the same key, in this store.

  // Oldest first and in constant memory. Throws where the chain breaks.
  void read_log(const std::function<void(const LogEntry&)>& visit) const;

  // Reads the content and makes every check of a request. It spends nothing.
  Order prepare(Request request, Context context = {}) const;

  // The same for a caller who goes straight on to Session::sign(). That makes the checks that need
  // the store in any case, so they are left to it, unless a search or a token needs them earlier.
  Order prepare_to_sign(Request request, Context context = {}) const;

  Session unlock(const Credentials& credentials) const;

  ConnectionPool& pool() const { return *pool_; }  // For the library itself.

 private:
  std::shared_ptr<ConnectionPool> pool_;
  KeyInfo info_;
};

}  // namespace hbsign::state

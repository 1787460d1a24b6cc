// Lets the signers of one store take turns at a key's token, for longer than a transaction may
// last.
#pragma once

#include "state/store/connection.hpp"

namespace hbsign::state {

// It ends with its process, and holds up no other key and no change of this one. It can also be
// lost unnoticed, with a connection, so nothing but thrift may rest on it.
class Turn {
 public:
  Turn(ConnectionPool& pool, const KeyInfo& key);  // Waits as long as for the token. Throws Error.

 private:
  BorrowedConnection connection_;
  std::shared_ptr<void> lock_;
};

}  // namespace hbsign::state

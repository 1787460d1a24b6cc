#include "state/store/turn.hpp"

#include "state/store/sql/wait.hpp"

namespace hbsign::state {

// Those who wait hold no connection, since whoever has the turn needs another.
Turn::Turn(ConnectionPool& pool, const KeyInfo& key) {
  const std::chrono::milliseconds limit = pool.hsm().timeout;
  const Wait wait{pool.hooks(), limit};
  do {
    connection_ = pool.borrow(key.id);
    lock_ = connection_->database().try_turn(key.id, limit);
    if (lock_) return;
    connection_.reset();
  } while (wait.pause(std::chrono::milliseconds{10}));
  wait.give_up(
      {Failure::retry,
       "key " + in_quotes(key.name) + " is busy, and this call's turn did not come in time",
       "try again, or raise --hsm-timeout"});
}

}  // namespace hbsign::state

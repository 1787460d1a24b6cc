// Signing with a key that chooses its own indices, as a token does. None can be reserved ahead, so:
//
//   1. take the key's turn, so that indices reach the log in the order in which they were chosen;
//   2. compare the token's count with the log, if it has one;
//   3. admit the order, as for any key;
//   4. for each item, commit an `intent`, have the token sign, and verify;
//   5. commit the usual `reserve` and `sign` entries for the index in that signature;
//   6. give up the turn, and release.
//
// Step 5 takes only an index that the witnessed log still has unspent, and that alone keeps an
// index from being released twice. The turn only saves waste. Whoever has lost it is overtaken, and
// freezes nothing: a token is judged by what the log held before the token was asked.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "state/protocol/reservations.hpp"
#include "state/secret/signing_key.hpp"

namespace hbsign::state {

class Intents {
 public:
  Intents(Order& order, const SigningKey& token, const MacKey& mac_key, SharedChanges& changes)
      : order_{order}, token_{token}, mac_key_{mac_key}, store_{order, mac_key, changes} {}

  // After a failure, it releases the items that it had recorded.
  void sign(const KeyInfo& unlocked, const std::function<void(const Signed&)>& release);

 private:
  struct Announced {
    std::uint64_t sequence;    // Of the `intent` entry.
    std::uint64_t used_below;  // The token must not sign with an index below this,
    std::uint64_t next_index;  // and no signature with one below this is released.
  };

  void compare_count();
  Signed sign_item(std::size_t item);
  Announced announce(std::size_t item);
  sign::Signature ask_token(std::size_t item, Announced& intent);
  void record(const Signed& made, const Announced& intent);
  void log_failure(std::size_t item, const Announced& intent, const Error& error, bool spent);

  void require_turn(KeyChange& change) const;
  void skip_spent(KeyChange& change, std::uint64_t to, std::uint64_t own_intents);
  [[noreturn]] void freeze(std::uint64_t index, std::uint64_t used_below);
  LogEntry entry_of(const char* event, std::size_t item, const nlohmann::ordered_json& more) const;
  void commit(KeyChange& change);
  ConnectionPool& pool() const { return *order_.pool_; }

  Order& order_;
  const SigningKey& token_;
  const MacKey& mac_key_;
  Reservations store_;
  std::uint64_t own_sequence_ = 0;  // Of the log's last entry at our last commit.
};

}  // namespace hbsign::state

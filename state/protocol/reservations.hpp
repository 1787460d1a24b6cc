// The life of an order's indices: reserved, bound to a tuned digest, recorded with a signature.
// Each step is one KeyChange, and where two tries of a request race the first one wins.
#pragma once

#include "state/protocol/index_history.hpp"
#include "state/protocol/key_change.hpp"

namespace hbsign::state {

class Reservations {
 public:
  Reservations(Order& order, const MacKey& mac_key) : order_{order}, mac_key_{mac_key} {}

  // Throws what reserve() would throw, and spends nothing.
  static void check(Order& order);

  // Takes an index for each item, or for none. An item that an earlier try reserved gets that index
  // again, and one that it signed gets nothing: see recall().
  std::vector<std::optional<sign::Reservation>> reserve(const KeyInfo& unlocked);

  // The result has `binding`, or the one that another try committed first.
  sign::Reservation bind(std::size_t item, const sign::Binding& binding);

  // Both results are safe to release.
  Signed record(const Signed& made);
  Signed recall(std::size_t item) const;

 private:
  friend class Intents;  // It takes the same steps in another order.

  static std::vector<ReservationRecord> plan(Order& order, KeyChange& change,
                                             const MacKey* mac_key);
  std::vector<ReservationRecord> admit(KeyChange& change, const KeyInfo& unlocked);
  std::string evidence_of(const Signed& made) const;
  void save_signature(KeyChange& change, ReservationRecord record, const sign::Signature& signature,
                      const std::string& evidence);
  ReservationRecord take_index(KeyChange& change, std::size_t item);
  void hold_to_log(const ReservationRecord& record, std::size_t item) const;
  ReservationRecord pending(KeyChange& change, std::size_t item);
  void commit(KeyChange& change);
  sign::Reservation reservation_of(const ReservationRecord& record) const;
  sign::Reservation reservation_from(std::uint64_t index) const;  // For a token: this one or later.

  Order& order_;
  const MacKey& mac_key_;
  IndexHistory history_;
};

}  // namespace hbsign::state

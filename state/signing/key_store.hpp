// The life of an order's indices: reserved, bound to a tuned digest, recorded with a signature.
// Each step is one KeyChange, and where two tries of a request race the first one wins.
#pragma once

#include "state/keys/key_change.hpp"
#include "state/signing/reservation_record.hpp"

namespace hbsign::state {

class KeyStore {
 public:
  explicit KeyStore(Order& order) : order_{order} {}

  // Throws what reserve() would throw, and spends nothing.
  void check();

  // Takes an index for each item, or for none. An item that an earlier try reserved gets that index
  // again, and one that it signed gets nothing: see recall().
  std::vector<std::optional<sign::Reservation>> reserve(const sign::PrivateKey& secret);

  // The result has `binding`, or the one that another try committed first.
  sign::Reservation bind(std::size_t item, const sign::Binding& binding);

  // Both results are safe to release.
  Signed record(std::size_t item, const sign::Signature& signature);
  Signed recall(std::size_t item) const;

 private:
  std::vector<std::optional<ReservationRecord>> plan(KeyChange& change);
  ReservationRecord pending(KeyChange& change, std::size_t item) const;
  void commit(KeyChange& change);
  sign::Reservation reservation_of(const ReservationRecord& record) const;

  Order& order_;
};

}  // namespace hbsign::state

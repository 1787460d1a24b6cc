// The life of an order's indices: reserved, bound to a tuned digest, recorded with a signature.
// Each step is one shared change, and where two tries of a request race the first one wins.
#pragma once

#include "state/protocol/index_history.hpp"
#include "state/protocol/shared_changes.hpp"

namespace hbsign::state {

class Reservations {
 public:
  Reservations(Order& order, const MacKey& mac_key, SharedChanges& changes)
      : order_{order}, mac_key_{mac_key}, changes_{changes}, tail_{changes.tail()} {}

  // Throws what reserve() would throw, and spends nothing.
  static void check(Order& order);

  // Takes an index for each item, or for none. An item that an earlier try reserved gets that index
  // again, and one that it signed gets nothing: see recall().
  std::vector<std::optional<sign::Reservation>> reserve(const KeyInfo& unlocked);

  // The result has `binding`, or the one that another try committed first.
  sign::Reservation bind(std::size_t item, const sign::Binding& binding);

  // It may read the content again, so it comes before the key is locked.
  struct Unrecorded {
    Signed made;
    std::string evidence;  // The detail of its `sign` entry.
  };
  Unrecorded with_evidence(Signed made) const;

  // These are then safe to release, as is the result of recall().
  void record(const std::vector<Unrecorded>& signatures);
  Signed recall(std::size_t item) const;

 private:
  friend class Intents;  // It takes the same steps in another order.

  static std::vector<ReservationRecord> plan(Order& order, KeyChange& change,
                                             const MacKey* mac_key);
  struct Admitted {
    std::vector<ReservationRecord> open;  // As from plan().
    std::optional<Error> refusal = {};    // To be thrown once the change is committed.
  };
  Admitted admit(KeyChange& change, const KeyInfo& unlocked);
  void step(Intent intent, const std::function<void(KeyChange&)>& work);
  void save_signature(KeyChange& change, ReservationRecord record, const Unrecorded& one);
  ReservationRecord take_index(KeyChange& change, std::size_t item);
  void hold_to_log(const ReservationRecord& record, std::size_t item) const;
  ReservationRecord pending(KeyChange& change, std::size_t item);
  sign::Reservation reservation_of(const ReservationRecord& record) const;
  sign::Reservation reservation_from(std::uint64_t index) const;  // For a token: this one or later.

  Order& order_;
  const MacKey& mac_key_;
  SharedChanges& changes_;
  std::shared_ptr<LogTail> tail_;  // Held, so that the next step finds what others log meanwhile.
  IndexHistory history_;
};

}  // namespace hbsign::state

// The proof that an index is spent, without which nothing signs.
#pragma once

#include <optional>
#include <utility>

#include "core/sign/parameters.hpp"
#include "core/support/message.hpp"

namespace hbsign::state {
class Reservations;
}

namespace hbsign::sign {

// The outcome of a search, once committed: the index signs this digest or nothing.
struct Binding {
  Counter counter;
  std::uint64_t trials;
  Bytes digest;
};

struct KeySlot {
  PublicKey key;
  SignatureIndex index;
  std::optional<CounterPlace> tuned;  // If set, signing needs `binding`.
  std::optional<Binding> binding;
};

// One index of one key, already recorded on disk as spent.
// Dropping it wastes the index; nothing gives an index back.
class [[nodiscard]] Reservation {
 public:
  Reservation(Reservation&& other) noexcept : slot_{std::exchange(other.slot_, std::nullopt)} {}
  Reservation& operator=(Reservation&& other) noexcept {
    slot_ = std::exchange(other.slot_, std::nullopt);
    return *this;
  }

  // Throws if this reservation has been moved from.
  const KeySlot& slot() const { return slot_.value(); }

 private:
  friend class state::Reservations;  // Creates one only after store and witness have committed.
  friend struct TestReservations;    // Defined by the tests alone, for known-answer vectors.
  explicit Reservation(KeySlot slot) : slot_{std::move(slot)} {}

  std::optional<KeySlot> slot_;
};

}  // namespace hbsign::sign

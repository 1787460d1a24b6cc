// The bytes that a signature covers, as a container format hands them to the signer.
#pragma once

#include <optional>

#include "core/support/stream.hpp"

namespace hbsign {

// The value that a tuning search varies. It is written as 8 big-endian bytes.
enum class Counter : std::uint64_t {};
inline constexpr std::size_t counter_size = 8;

enum class CounterPlace {
  message,    // At Message::counter_at.
  randomizer  // In the last 8 bytes of the LM-OTS randomizer C.
};

// A head of any length, followed by a short tail.
struct Message {
  Stream head;  // May be null.
  Bytes tail;
  std::optional<std::size_t> counter_at;  // Where in `tail` the counter goes, if there is room.

  // Passes head and tail to `sink`. `counter` is required with counter_at, and ignored without.
  void stream(std::optional<Counter> counter, const Sink& sink) const;
};

}  // namespace hbsign

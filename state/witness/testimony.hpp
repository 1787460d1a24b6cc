// What a witness keeps of one key's range, and its spelling as one line of text.
#pragma once

#include "state/keys/key_record.hpp"

namespace hbsign::state {

struct Testimony {
  std::uint64_t sequence;
  Bytes head;
  std::uint64_t next_index;
  std::uint64_t end_index;
  KeyState state;

  bool operator==(const Testimony&) const = default;
};

Testimony testimony_of(const KeyRecord& key);

// The line ends in a checksum that covers `name` too, so that it cannot stand in for another.
std::string to_record(const Testimony& testimony, const std::string& name);

// Nothing if the record is damaged. Throws Error if it is of a newer format.
std::optional<Testimony> from_record(const std::string& record, const std::string& name);

}  // namespace hbsign::state

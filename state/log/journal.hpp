// A key's log, locked and in step with its witness, for rules that count or record something there.
#pragma once

#include <functional>

#include "state/log/log_entry.hpp"

namespace hbsign::state {

class KeyChange;
class MacKey;

class Journal {
 public:
  Journal(KeyChange& change, const MacKey& mac_key) : change_{change}, mac_key_{mac_key} {}

  // Newest first, for as long as `visit` returns true. Whoever can write the store can add entries,
  // with any time and detail, but cannot change or remove one, nor make an authentic one.
  void read_backwards(const std::function<bool(const LogEntry&)>& visit) const;

  // Its detail is a JSON object with at least one member, and gains the member "mac".
  void append(LogEntry entry) const;

  // Whether the holder of the key wrote this entry, at this very place in the log.
  bool is_authentic(const LogEntry& entry) const;

 private:
  KeyChange& change_;
  const MacKey& mac_key_;
};

}  // namespace hbsign::state

// The last entries of a key's log, in memory. Callers who share commits each look back over the
// entries of all the others, and would otherwise each read them from the store.
#pragma once

#include <map>

#include "state/log/log.hpp"

namespace hbsign::state {

// An entry is given out only where the head vouches for its hash. So one that was rolled back, or
// that belongs to a log which has been replaced, does no harm.
class LogTail {
 public:
  void keep(const LogEntry& entry, const Bytes& hash);

  // As read_log_backwards().
  void read_backwards(Database& database, const KeyRecord& key,
                      const std::function<bool(const LogEntry&)>& visit);

 private:
  struct Kept {
    LogEntry entry;
    Bytes hash;
  };
  std::map<std::uint64_t, Kept> kept_;  // By sequence.
};

}  // namespace hbsign::state

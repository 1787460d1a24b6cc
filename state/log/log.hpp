// A key's log: every change of its state.
#pragma once

#include <functional>

#include "state/keys/key_record.hpp"
#include "state/log/log_entry.hpp"

namespace hbsign::state {

// The head of a log that has no entry yet.
Bytes empty_log_head(const KeyRecord& key);

// Also moves the key's sequence and head on; the caller saves the key.
void append_to_log(Database& database, KeyRecord& key, LogEntry entry);

// Visits the entries up to the key's head, oldest first and in constant memory. Throws Error where
// the chain breaks.
void read_log(Database& database, const KeyRecord& key,
              const std::function<void(const LogEntry&)>& visit);

// The same, newest first and for as long as `visit` returns true. Here every entry is vouched for
// by the head before it is visited.
void read_log_backwards(Database& database, const KeyRecord& key,
                        const std::function<bool(const LogEntry&)>& visit);

}  // namespace hbsign::state

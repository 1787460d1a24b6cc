// A key's log: every change of its state.
#pragma once

#include <functional>

#include "state/log/log_entry.hpp"
#include "state/secret/mac_key.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

// The head of a log that has no entry yet.
Bytes empty_log_head(const KeyRecord& key);

// The cells that an entry's hash covers, and back. Any further cells are ignored.
Cells cells_of(const LogEntry& entry);
std::optional<LogEntry> entry_of(const Cells& cells);

void save_entry(Database& database, const KeyInfo& key, const LogEntry& entry);  // As it is.

// Also moves the key's sequence and head on; the caller saves the key. With `mac_key`, the entry's
// detail is a JSON object, and gains a MAC of the whole entry as its last member.
LogEntry append_to_log(Database& database, KeyRecord& key, LogEntry entry,
                       const MacKey* mac_key = nullptr);
bool has_valid_mac(const LogEntry& entry, const MacKey& mac_key);

// Visits the intact entries after the number `after`, up to the key's, for as long as `visit`
// returns true. It does not check that they are chained.
void read_entries(Database& database, const KeyRecord& key, std::uint64_t after,
                  const std::function<bool(const LogEntry&)>& visit);

// Visits the entries up to the key's head, oldest first and in constant memory. Throws Error where
// the chain breaks.
void read_log(Database& database, const KeyRecord& key,
              const std::function<void(const LogEntry&)>& visit);

// The same, newest first and for as long as `visit` returns true. Here every entry is vouched for
// by the head before it is visited.
void read_log_backwards(Database& database, const KeyRecord& key,
                        const std::function<bool(const LogEntry&)>& visit);

}  // namespace hbsign::state

#include "state/log/log.hpp"

#include <algorithm>
#include <chrono>

#include "state/sql/encoding.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t entries_a_page = 1000;

Cells cells_of(const LogEntry& entry) {
  return {entry.sequence, entry.time_us,         entry.event,   entry.index,
          entry.count,    user_text(entry.file), entry.sha256,  user_text(entry.request_id),
          entry.detail,   entry.evidence,        entry.previous};
}

LogEntry entry_of(const Row& row) {
  LogEntry entry;
  entry.sequence = row.number("sequence");
  entry.time_us = row.number("time_us");
  entry.event = row.text("event");
  entry.index = row.number("first_index");
  entry.count = row.number("index_count");
  entry.file = row.user_text("file");
  entry.sha256 = row.bytes("sha256");
  entry.request_id = row.user_text("request_id");
  entry.detail = row.text("detail");
  entry.evidence = row.bytes("evidence");
  entry.previous = row.bytes("previous");
  return entry;
}

// The intact entries after `before`, up to `last`, oldest first.
std::vector<LogEntry> page(Database& database, const KeyRecord& key, std::uint64_t before,
                           std::uint64_t last) {
  std::vector<LogEntry> entries;
  for (const Row& row : schema().log.get_intact(
           database, "WHERE key_id = $1 AND sequence > $2 AND sequence <= $3 ORDER BY sequence",
           {key.id, before, last})) {
    entries.push_back(entry_of(row));
  }
  return entries;
}

}  // namespace

Bytes LogEntry::hash() const { return hash_cells("hbsign log entry", cells_of(*this)); }

Bytes empty_log_head(const KeyRecord& key) {
  return hash_cells("hbsign log", {key.witness_name()});
}

void append_to_log(Database& database, KeyRecord& key, LogEntry entry) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  entry.time_us = static_cast<std::uint64_t>(now / std::chrono::microseconds{1});
  entry.sequence = ++key.sequence;
  entry.previous = key.head;
  key.head = entry.hash();

  Cells cells = cells_of(entry);
  cells.emplace(cells.begin(), key.id);
  schema().log.put(database, std::move(cells));
}

void read_log(Database& database, const KeyRecord& key,
              const std::function<void(const LogEntry&)>& visit) {
  Bytes head = empty_log_head(key);
  for (std::uint64_t done = 0; done < key.sequence;) {
    const std::uint64_t last = std::min(done + entries_a_page, key.sequence);
    for (const LogEntry& entry : page(database, key, done, last)) {
      if (entry.sequence != done + 1 || entry.previous != head) break;
      head = entry.hash();
      ++done;
      visit(entry);
    }
    if (done != last) throw damaged("log entry " + std::to_string(done + 1));
  }
  if (head != key.head) throw damaged("the log's last entry");
}

void read_log_backwards(Database& database, const KeyRecord& key,
                        const std::function<bool(const LogEntry&)>& visit) {
  Bytes head = key.head;
  for (std::uint64_t last = key.sequence; last > 0;) {
    const std::uint64_t before = last - std::min(entries_a_page, last);
    std::vector<LogEntry> entries = page(database, key, before, last);
    for (; !entries.empty() && entries.back().hash() == head; entries.pop_back(), --last) {
      if (!visit(entries.back())) return;
      head = entries.back().previous;
    }
    if (last != before) throw damaged("log entry " + std::to_string(last));
  }
}

}  // namespace hbsign::state

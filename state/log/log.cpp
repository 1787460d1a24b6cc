#include "state/log/log.hpp"

#include <openssl/crypto.h>

#include <algorithm>
#include <chrono>

#include "state/store/schema.hpp"
#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t entries_a_page = 1000;
constexpr std::string_view mac_member = R"(,"mac":")";

LogEntry entry_in(const Row& row) {
  return {row.text("event"),     row.number("first_index"), row.number("index_count"),
          row.user_text("file"), row.bytes("sha256"),       row.user_text("request_id"),
          row.text("detail"),    row.bytes("evidence"),     row.number("sequence"),
          row.number("time_us"), row.bytes("previous")};
}

std::string detail_with_mac(const LogEntry& entry, const MacKey& mac_key) {
  const std::string mac = to_hex(mac_key.tag("hbsign log entry", cells_of(entry)));
  return entry.detail.substr(0, entry.detail.size() - 1).append(mac_member) + mac + "\"}";
}

}  // namespace

Bytes LogEntry::hash() const { return hash_cells("hbsign log entry", cells_of(*this)); }

Cells cells_of(const LogEntry& entry) {
  return make_cells(entry.sequence, entry.time_us, entry.event, entry.index, entry.count,
                    user_text(entry.file), entry.sha256, user_text(entry.request_id), entry.detail,
                    entry.evidence, entry.previous);
}

std::optional<LogEntry> entry_of(const Cells& cells) try {
  return entry_in(schema().log.row_without_key_id(cells));
} catch (const Error&) {
  return std::nullopt;
}

Bytes log_start(const std::string& witness_name) {
  return hash_cells("hbsign log", {witness_name});
}

Bytes empty_log_head(const KeyRecord& key) { return log_start(key.witness_name()); }

void save_entry(Database& database, const KeyInfo& key, const LogEntry& entry) {
  Cells cells = cells_of(entry);
  cells.emplace(cells.begin(), key.id);
  schema().log.put(database, std::move(cells));
}

LogEntry append_to_log(Database& database, KeyRecord& key, LogEntry entry, const MacKey* mac_key) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  entry.time_us = static_cast<std::uint64_t>(now / std::chrono::microseconds{1});
  entry.sequence = ++key.sequence;
  entry.previous = key.head;
  if (mac_key != nullptr) entry.detail = detail_with_mac(entry, *mac_key);
  key.head = entry.hash();
  save_entry(database, key, entry);
  return entry;
}

bool has_valid_mac(const LogEntry& entry, const MacKey& mac_key) {
  LogEntry bare = entry;
  bare.detail = entry.detail.substr(0, entry.detail.rfind(mac_member)) + '}';
  const std::string expected = detail_with_mac(bare, mac_key);
  return expected.size() == entry.detail.size() &&
         CRYPTO_memcmp(expected.data(), entry.detail.data(), expected.size()) == 0;
}

void read_entries(Database& database, const KeyRecord& key, std::uint64_t after,
                  const std::function<bool(const LogEntry&)>& visit) {
  while (after < key.sequence) {
    const std::vector<Row> page = schema().log.get_intact(
        database,
        "WHERE key_id = $1 AND sequence > $2 AND sequence <= $3 ORDER BY sequence LIMIT $4",
        {key.id, after, key.sequence, entries_a_page});
    if (page.empty()) return;
    for (const Row& row : page) {
      const LogEntry entry = entry_in(row);
      if (std::exchange(after, entry.sequence) >= entry.sequence || !visit(entry)) return;
    }
  }
}

void read_log(Database& database, const KeyRecord& key,
              const std::function<void(const LogEntry&)>& visit) {
  Bytes head = empty_log_head(key);
  std::uint64_t done = 0;
  read_entries(database, key, 0, [&](const LogEntry& entry) {
    if (entry.previous != head) return false;
    head = entry.hash();
    done = entry.sequence;
    visit(entry);
    return true;
  });
  if (done != key.sequence) throw damaged("log entry " + std::to_string(done + 1));
  if (head != key.head) throw damaged("the log's last entry");
}

void read_log_backwards(Database& database, const KeyRecord& key,
                        const std::function<bool(const LogEntry&)>& visit) {
  const Bytes start = empty_log_head(key);
  Bytes head = key.head;
  // Most callers want only the last few.
  for (std::uint64_t last = key.sequence, size = 16; head != start;
       size = std::min(8 * size, entries_a_page)) {
    const std::vector<Row> page = schema().log.get_intact(
        database, "WHERE key_id = $1 AND sequence <= $2 ORDER BY sequence DESC LIMIT $3",
        {key.id, last, size});
    if (page.empty()) throw damaged("log entry " + std::to_string(last));
    for (const Row& row : page) {
      const LogEntry entry = entry_in(row);
      if (entry.hash() != head) throw damaged("log entry " + std::to_string(last));
      if (!visit(entry)) return;
      head = entry.previous;
      last = entry.sequence - 1;
    }
  }
}

}  // namespace hbsign::state

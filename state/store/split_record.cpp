#include "state/store/split_record.hpp"

#include <sstream>

#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

constexpr const char* splits_of_key = "WHERE key_id = $1 ORDER BY first_index";

std::vector<Split> splits_in(const std::vector<Row>& rows, const KeyInfo& key) {
  std::vector<Split> splits;
  for (const Row& row : rows) {
    if (row.number("key_id") != key.id) throw damaged(schema().splits.what);
    splits.push_back({row.number("first_index"), row.number("end_index"), row.text("range_id"),
                      row.text("destination"), row.number("written")});
  }
  return splits;
}

}  // namespace

void save_split(Database& database, const KeyInfo& key, const Split& split) {
  schema().splits.put(database, {key.id, split.first_index, split.end_index, split.range_id,
                                 split.destination, split.receipt});
}

std::string detail_of(const Split& split) {
  return "range " + split.range_id + " for store " + split.destination;
}

std::vector<Split> load_splits(Database& database, const KeyInfo& key) {
  return splits_in(schema().splits.get(database, splits_of_key, {key.id}), key);
}

std::vector<Split> intact_splits(Database& database, const KeyInfo& key) {
  return splits_in(schema().splits.get_intact(database, splits_of_key, {key.id}), key);
}

std::optional<Split> split_in(const LogEntry& entry) {
  if (entry.event != event::split) return std::nullopt;
  Split split{entry.index, entry.index + entry.count, {}, {}, 1};
  std::string word;
  std::istringstream{entry.change()} >> word >> split.range_id >> word >> word >> split.destination;
  return detail_of(split) == entry.change() ? std::optional{split} : std::nullopt;
}

}  // namespace hbsign::state

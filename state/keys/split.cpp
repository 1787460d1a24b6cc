#include "state/keys/split.hpp"

#include "core/support/secret.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

void save_split(Database& database, const KeyRecord& key, const Split& split) {
  schema().splits.put(database, {key.id, split.first_index, split.end_index, split.range_id,
                                 split.destination, std::uint64_t{split.written}});
}

Split new_split(Database& database, KeyChange& change, std::uint64_t count,
                const std::string& destination) {
  change.require_active();
  KeyRecord& key = change.key();
  if (count > key.remaining()) {
    throw Error{key.remaining() == 0 ? Failure::exhausted : Failure::usage,
                "key " + in_quotes(key.name) + " has " + std::to_string(key.remaining()) +
                    " signatures left, fewer than --count " + std::to_string(count),
                "give a lower count"};
  }
  Split split{key.end_index - count, key.end_index, to_hex(random_bytes(store_id_size)),
              destination, false};
  key.end_index = split.first_index;
  save_split(database, key, split);
  change.log({.event = event::split,
              .index = split.first_index,
              .count = count,
              .detail = "range " + split.range_id + " for store " + destination});
  return split;
}

}  // namespace

std::vector<Split> splits_of(Database& database, const KeyRecord& key) {
  std::vector<Split> splits;
  for (const Row& row :
       schema().splits.get(database, "WHERE key_id = $1 ORDER BY first_index", {key.id})) {
    if (row.number("key_id") != key.id) throw damaged(schema().splits.what);
    splits.push_back({row.number("first_index"), row.number("end_index"), row.text("range_id"),
                      row.text("destination"), row.number("written") != 0});
  }
  return splits;
}

std::optional<Split> earlier_split(Database& database, const KeyRecord& key,
                                   const SplitOrder& order) {
  for (const Split& split : splits_of(database, key)) {
    const bool alike = split.end_index - split.first_index == order.count &&
                       split.destination == order.destination &&
                       split.first_index == order.first_index.value_or(split.first_index);
    if (alike && (order.again || !split.written)) return split;
  }
  return std::nullopt;
}

Split split_key(Store& store, const KeyRecord& key, const SplitOrder& order) {
  KeyChange change = store.change(key);
  change.require_unfrozen();
  std::optional<Split> split = earlier_split(store.database(), key, order);
  if (!split && order.again) {
    throw Error{Failure::usage, "key " + in_quotes(key.name) + " has no such split for this store",
                "\"hbsign log\" lists its splits; leave --again out to make a new one"};
  }
  if (!split) split = new_split(store.database(), change, order.count, order.destination);
  change.commit();
  return *split;
}

void mark_written(Store& store, const KeyRecord& key, Split split) {
  split.written = true;
  Transaction transaction{store.database(), Access::write};
  save_split(store.database(), key, split);
  transaction.commit();
}

}  // namespace hbsign::state

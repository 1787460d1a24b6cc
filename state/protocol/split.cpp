// Backup: the top of a key's range leaves the store for good.
#include "core/support/url.hpp"
#include "state/protocol/key_change.hpp"
#include "state/protocol/session.hpp"
#include "state/protocol/upkeep.hpp"
#include "state/secret/bundle.hpp"
#include "state/secret/seal.hpp"
#include "state/store/schema.hpp"
#include "state/store/store_id.hpp"
#include "state/store/tree_cache.hpp"

namespace hbsign::state {
namespace {

void save_split(Database& database, const KeyInfo& key, const Split& split) {
  schema().splits.put(database, {key.id, split.first_index, split.end_index, split.range_id,
                                 split.destination, split.receipt});
}

std::string detail_of(const Split& split) {
  return "range " + split.range_id + " for store " + split.destination;
}

// Made only once the witness knows of the split.
std::uint64_t receipt_for(const sign::PrivateKey& secret, const Split& split) {
  const Bytes mac =
      tag(secret, "hbsign split", {split.first_index, split.end_index, detail_of(split)});
  return read_big_endian(ByteView{mac}.first(8)) >> 1 | 2;  // A BIGINT, and neither 0 nor 1.
}

// A row of the store could name indices that are spent, or give a range a second id. The log is
// proof only back to a recovery that the witness did not see coming.
void check_was_witnessed(KeyChange& change, const sign::PrivateKey& secret, const Split& split) {
  bool proven = !change.key().witnessed || split.receipt == receipt_for(secret, split);
  read_log_backwards(change.database(), change.key(), [&](const LogEntry& entry) {
    proven |= entry.event == event::split && entry.index == split.first_index &&
              entry.count == split.end_index - split.first_index &&
              entry.detail == detail_of(split);
    return !proven && (entry.event != event::recover || entry.detail == recovered_in_step ||
                       entry.detail == recovered_after_move);
  });
  if (proven) return;
  throw Error{Failure::unsafe,
              "nothing proves that indices from " + std::to_string(split.first_index) +
                  " were split off as the store says",
              "the store was changed, or recovered since; use the bundle that was written then, or "
              "split off another count"};
}

Split new_split(KeyChange& change, std::uint64_t count, const std::string& destination) {
  change.require_active();
  KeyRecord& key = change.key();
  if (key.reuse != Reuse::none) {
    throw Error{Failure::unsafe,
                "key " + in_quotes(key.name) +
                    " has used an index twice, and a bundle would not carry that mark",
                "sign the update that installs its successor here, then retire it"};
  }
  if (count > key.remaining()) {
    throw Error{key.remaining() == 0 ? Failure::exhausted : Failure::usage,
                "key " + in_quotes(key.name) + " has " + std::to_string(key.remaining()) +
                    " signatures left, fewer than the count of " + std::to_string(count),
                "give a lower count"};
  }
  Split split{key.end_index - count, key.end_index, to_hex(random_bytes(store_id_size)),
              destination};
  key.end_index = split.first_index;
  save_split(change.database(), key, split);
  change.log({.event = event::split,
              .index = split.first_index,
              .count = count,
              .detail = detail_of(split)});
  return split;
}

std::string destination_of(Connection& connection, const SplitOrder& order) {
  const std::optional<Bytes> id = from_hex(order.destination);
  if (!id || id->size() != store_id_size) {
    throw Error{Failure::usage,
                in_quotes(without_credentials(order.destination)) + " is not a store id",
                "run \"hbsign init\" on the destination, which prints its 32 hexadecimal digits"};
  }
  if (const std::optional<std::string> meant = id_that_was_meant(to_hex(*id))) {
    throw Error{
        Failure::usage, "the store id " + to_hex(*id) + " fails its check digits",
        "did you mean " + *meant + "? Paste what \"hbsign init\" prints on the destination"};
  }
  if (to_hex(*id) == connection.identity().id) {
    throw Error{Failure::usage, "the destination is this very store, or a copy of it",
                "run \"hbsign init\" to make a new store as the destination"};
  }
  return to_hex(*id);
}

// The split of that count and destination whose bundle was never written; with `again`, written or
// not. Any number of copies of a bundle import only once.
std::optional<Split> find_split(Connection& connection, const KeyInfo& key,
                                const SplitOrder& order) {
  const std::string destination = destination_of(connection, order);
  for (const Row& row : schema().splits.get(connection.database(),
                                            "WHERE key_id = $1 ORDER BY first_index", {key.id})) {
    if (row.number("key_id") != key.id) throw damaged(schema().splits.what);
    const Split split{row.number("first_index"), row.number("end_index"), row.text("range_id"),
                      row.text("destination"), row.number("written")};
    const bool alike = split.end_index - split.first_index == order.count &&
                       split.destination == destination &&
                       split.first_index == order.first_index.value_or(split.first_index);
    if (alike && (order.again || split.receipt == 0)) return split;
  }
  return std::nullopt;
}

// The witness knows of the result.
Split commit_split(ConnectionPool& pool, const KeyInfo& key, const sign::PrivateKey& secret,
                   const SplitOrder& order) {
  KeyChange change{pool, key};
  change.require_unfrozen();
  std::optional<Split> split = find_split(change.connection(), key, order);
  if (!split && order.again) {
    throw Error{Failure::usage, "key " + in_quotes(key.name) + " has no such split for this store",
                "\"hbsign log\" lists its splits; leave --again out to make a new one"};
  }
  if (split) check_was_witnessed(change, secret, *split);
  if (!split) split = new_split(change, order.count, destination_of(change.connection(), order));
  change.commit();
  if (change.key().reuse != Reuse::none) {
    pool.hooks().log(
        Level::warning,
        "key " + in_quotes(key.name) + " has used an index twice, and " +
            "the bundle does not carry that mark; repeat the audit where you import it");
  }
  return *split;
}

// A range that starts or ends inside a tree shares the links above it with its neighbour.
Links shared_links(TreeCache trees, const sign::PrivateKey& secret, const Split& split,
                   const sign::Resources& resources) {
  const sign::ParameterSet& set = secret.parameters;
  sign::Signer signer{secret, trees, resources};
  Links links;
  for (const std::uint64_t edge : {split.first_index, split.end_index}) {
    if (edge == 0 || edge == set.capacity() || set.levels() == 1) continue;
    const sign::SignatureIndex below{edge - 1};
    const sign::SignatureIndex above{edge};
    if (set.tree_at(1, below) != set.tree_at(1, above)) continue;
    for (const sign::TreeId child : signer.store_links(edge == split.end_index ? below : above)) {
      links[child] = trees.load_link(child).value();
    }
  }
  return links;
}

}  // namespace

std::optional<Split> Key::earlier_split(const SplitOrder& order) const {
  return find_split(*pool_->borrow(), info_, order);
}

Split Session::split(const SplitOrder& order, const sign::Resources& resources,
                     const std::function<void(ByteView)>& deliver) const {
  const auto& [key, secret, sealed_seed] = *unlocked_;
  Split split = commit_split(*key.pool_, key.info(), secret, order);
  Bundle bundle{KeyRecord{key.info(), sealed_seed}, split.destination,
                shared_links({*key.pool_, key.info().id}, secret, split, resources)};
  bundle.key.range_id = split.range_id;
  bundle.key.first_index = split.first_index;
  bundle.key.end_index = split.end_index;
  deliver(write_bundle(bundle, secret));

  split.receipt = receipt_for(secret, split);
  const BorrowedConnection connection = key.pool_->borrow();
  Transaction transaction{connection->database(), Access::write};
  save_split(connection->database(), key.info(), split);
  transaction.commit();
  return split;
}

}  // namespace hbsign::state

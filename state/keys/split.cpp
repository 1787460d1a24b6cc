// Backup: the top of a key's range leaves the store for good.
#include "core/support/url.hpp"
#include "state/keys/bundle.hpp"
#include "state/keys/key_change.hpp"
#include "state/signing/session.hpp"
#include "state/signing/tree_cache.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

void save_split(Database& database, const KeyInfo& key, const Split& split) {
  schema().splits.put(database, {key.id, split.first_index, split.end_index, split.range_id,
                                 split.destination, std::uint64_t{split.written}});
}

Split new_split(KeyChange& change, std::uint64_t count, const std::string& destination) {
  change.require_active();
  KeyRecord& key = change.key();
  if (count > key.remaining()) {
    throw Error{key.remaining() == 0 ? Failure::exhausted : Failure::usage,
                "key " + in_quotes(key.name) + " has " + std::to_string(key.remaining()) +
                    " signatures left, fewer than the count of " + std::to_string(count),
                "give a lower count"};
  }
  Split split{key.end_index - count, key.end_index, to_hex(random_bytes(store_id_size)),
              destination, false};
  key.end_index = split.first_index;
  save_split(change.database(), key, split);
  change.log({.event = event::split,
              .index = split.first_index,
              .count = count,
              .detail = "range " + split.range_id + " for store " + destination});
  return split;
}

std::string destination_of(Channel& channel, const SplitOrder& order) {
  const std::optional<Bytes> id = from_hex(order.destination);
  if (!id || id->size() != store_id_size) {
    throw Error{Failure::usage,
                in_quotes(without_credentials(order.destination)) + " is not a store id",
                "run \"hbsign init\" on the destination, which prints its 32 hexadecimal digits"};
  }
  if (to_hex(*id) == channel.identity().id) {
    throw Error{Failure::usage, "the destination is this very store, or a copy of it",
                "run \"hbsign init\" to make a new store as the destination"};
  }
  return to_hex(*id);
}

// The split of that count and destination whose bundle was never written; with `again`, written or
// not. Any number of copies of a bundle import only once.
std::optional<Split> find_split(Channel& channel, const KeyInfo& key, const SplitOrder& order) {
  const std::string destination = destination_of(channel, order);
  for (const Row& row : schema().splits.get(channel.database(),
                                            "WHERE key_id = $1 ORDER BY first_index", {key.id})) {
    if (row.number("key_id") != key.id) throw damaged(schema().splits.what);
    const Split split{row.number("first_index"), row.number("end_index"), row.text("range_id"),
                      row.text("destination"), row.number("written") != 0};
    const bool alike = split.end_index - split.first_index == order.count &&
                       split.destination == destination &&
                       split.first_index == order.first_index.value_or(split.first_index);
    if (alike && (order.again || !split.written)) return split;
  }
  return std::nullopt;
}

// The witness knows of the result.
Split commit_split(Pool& pool, const KeyInfo& key, const SplitOrder& order) {
  KeyChange change{pool, key};
  change.require_unfrozen();
  std::optional<Split> split = find_split(change.channel(), key, order);
  if (!split && order.again) {
    throw Error{Failure::usage, "key " + in_quotes(key.name) + " has no such split for this store",
                Reason::no_such_split};
  }
  if (!split) split = new_split(change, order.count, destination_of(change.channel(), order));
  change.commit();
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
  Split split = commit_split(*key.pool_, key.info(), order);
  Bundle bundle{{key.info(), sealed_seed},
                split.destination,
                shared_links({*key.pool_, key.info().id}, secret, split, resources)};
  bundle.key.range_id = split.range_id;
  bundle.key.first_index = split.first_index;
  bundle.key.end_index = split.end_index;
  deliver(write_bundle(bundle, secret));

  split.written = true;
  const Loan channel = key.pool_->borrow();
  Transaction transaction{channel->database(), Access::write};
  save_split(channel->database(), key.info(), split);
  transaction.commit();
  return split;
}

}  // namespace hbsign::state

#include "state/protocol/split.hpp"

#include "core/support/numbers.hpp"
#include "core/support/url.hpp"
#include "state/protocol/key_change.hpp"
#include "state/secret/bundle.hpp"
#include "state/secret/seal.hpp"
#include "state/store/split_record.hpp"
#include "state/store/store_id.hpp"

namespace hbsign::state {
namespace {

// Made only once the witness knows of the split.
std::uint64_t receipt_for(const MacKey& mac_key, const Split& split) {
  const Bytes mac =
      mac_key.tag("hbsign split", {split.first_index, split.end_index, detail_of(split)});
  return read_big_endian(ByteView{mac}.first(8)) >> 1 | 2;  // A BIGINT, and neither 0 nor 1.
}

// A row of the store could name indices that are spent, or give a range a second id. The log is
// proof only back to a recovery that the witness did not see coming.
void check_was_witnessed(KeyChange& change, const MacKey& mac_key, const Split& split) {
  bool proven = !change.key().witnessed || split.receipt == receipt_for(mac_key, split);
  read_log_backwards(change.database(), change.key(), [&](const LogEntry& entry) {
    proven |= entry.event == event::split && entry.index == split.first_index &&
              entry.count == split.end_index - split.first_index &&
              entry.change() == detail_of(split);
    return !proven && !entry.is_break();
  });
  if (proven) return;
  throw Error{Failure::unsafe,
              "nothing proves that indices from " + std::to_string(split.first_index) +
                  " were split off as the store says",
              "the store was changed, or recovered since; use the bundle that was written then, or "
              "split off another count"};
}

Split new_split(KeyChange& change, std::uint64_t count, const std::string& destination,
                const Author& author) {
  change.require_active();
  KeyRecord& key = change.key();
  if (checked_id(destination) != destination) {
    const std::optional<std::string> meant = id_that_was_meant(destination);
    throw Error{Failure::usage, "the store id " + destination + " fails its check digits",
                (meant ? "did you mean " + *meant + "? Paste" : "paste") +
                    " what \"hbsign init\" prints on the destination now, since an id from "
                    "store format 1 has none"};
  }
  if (count > key.remaining()) {
    throw Error{key.remaining() == 0 ? Failure::exhausted : Failure::usage,
                "key " + in_quotes(key.name) + " has " + counted(key.remaining(), "signature") +
                    " left, fewer than the count of " + std::to_string(count),
                "give a lower count"};
  }
  Split split{key.end_index - count, key.end_index, to_hex(random_bytes(store_id_size)),
              destination};
  key.end_index = split.first_index;
  save_split(change.database(), key, split);
  change.log_change({.event = event::split,
                     .index = split.first_index,
                     .count = count,
                     .detail = detail_of(split)},
                    author);
  return split;
}

std::string destination_of(Connection& connection, const SplitOrder& order) {
  const std::optional<Bytes> id = from_hex(order.destination);
  if (!id || id->size() != store_id_size) {
    throw Error{Failure::usage,
                in_quotes(without_credentials(order.destination)) + " is not a store id",
                "run \"hbsign init\" on the destination, which prints its 32 hexadecimal digits"};
  }
  if (connection.identity().has_id(to_hex(*id))) {
    throw Error{Failure::usage, "the destination is this very store, or a copy of it",
                "run \"hbsign init\" to make a new store as the destination"};
  }
  return to_hex(*id);
}

// The split of that count and destination whose bundle was never written; with `again`, written or
// not. Any number of copies of a bundle import only once.
std::optional<Split> find_split(Connection& connection, const KeyInfo& key,
                                const SplitOrder& order) {
  require_seed(key, NeedsSeed::splitting);
  const std::string destination = destination_of(connection, order);
  for (const Split& split : load_splits(connection.database(), key)) {
    const bool alike =
        split.end_index - split.first_index == order.count &&
        (split.destination == destination || checked_id(split.destination) == destination) &&
        split.first_index == order.first_index.value_or(split.first_index);
    if (alike && (order.again || split.receipt == 0)) return split;
  }
  return std::nullopt;
}

// The witness knows of the result.
Split commit_split(const Session& session, const SplitOrder& order) {
  const KeyInfo& key = session.key().info();
  const Author holder = session.vouch_for(order.author);
  KeyChange change{session.key().pool(), key};
  change.require_unfrozen();
  if (change.key().reuse != Reuse::none) {
    throw Error{Failure::unsafe,
                "key " + in_quotes(key.name) +
                    " has used an index twice, and a bundle would not carry that mark",
                "sign the update that installs its successor here, then retire it"};
  }
  std::optional<Split> split = find_split(change.connection(), key, order);
  if (!split && order.again) {
    throw Error{Failure::usage, "key " + in_quotes(key.name) + " has no such split for this store",
                "\"hbsign log\" lists its splits; leave --again out to make a new one"};
  }
  if (split) check_was_witnessed(change, session.secrets().mac, *split);
  if (!split)
    split = new_split(change, order.count, destination_of(change.connection(), order), holder);
  change.commit();
  return *split;
}

}  // namespace

std::optional<Split> earlier_split(const Key& key, const SplitOrder& order) {
  return find_split(*key.pool().borrow(), key.info(), order);
}

std::vector<Split> splits_of(const Key& key) {
  return load_splits(key.pool().borrow()->database(), key.info());
}

Split split_off(const Session& session, const SplitOrder& order, const sign::Resources& resources,
                const std::function<void(ByteView)>& deliver) {
  const Key& key = session.key();
  const MacKey& mac_key = session.secrets().mac;
  Split split = commit_split(session, order);
  Bundle bundle{KeyRecord{key.info(), session.sealed()}, split.destination,
                session.signing_key().shared_links(split.first_index, split.end_index, resources)};
  bundle.key.range_id = split.range_id;
  bundle.key.first_index = split.first_index;
  bundle.key.end_index = split.end_index;
  deliver(write_bundle(bundle, mac_key));

  split.receipt = receipt_for(mac_key, split);
  const BorrowedConnection connection = key.pool().borrow();
  Transaction transaction{connection->database(), Access::write};
  save_split(connection->database(), key.info(), split);
  transaction.commit();
  return split;
}

}  // namespace hbsign::state

#include "state/store/tree_cache.hpp"

#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

std::optional<Bytes> find_link(Database& database, std::uint64_t key_id, sign::TreeId child) {
  for (const Row& row :
       schema().links.get_intact(database, "WHERE key_id = $1 AND level = $2 AND tree = $3",
                                 {key_id, std::uint64_t{child.level}, child.number})) {
    const bool in_place = row.number("key_id") == key_id && row.number("level") == child.level;
    if (in_place && row.number("tree") == child.number) return row.bytes("link");
  }
  return std::nullopt;
}

}  // namespace

// A wrong chunk does no harm: the signer checks every path against its root.
std::optional<Bytes> TreeCache::load_nodes(sign::TreeId tree, std::uint32_t chunk) {
  const std::vector<Row> rows = schema().nodes.get_intact(
      pool_.borrow()->database(), "WHERE key_id = $1 AND level = $2 AND tree = $3 AND chunk = $4",
      {key_id_, std::uint64_t{tree.level}, tree.number, std::uint64_t{chunk}});
  return rows.empty() ? std::nullopt : std::optional{rows[0].bytes("nodes")};
}

void TreeCache::save_nodes(sign::TreeId tree, const std::vector<Bytes>& chunks) {
  const BorrowedConnection connection = pool_.borrow();
  Transaction transaction{connection->database(), Access::write};
  connection->database().lock_row(schema().keys.name, key_id_);
  put_nodes(connection->database(), key_id_, tree, chunks);
  transaction.commit();
}

std::optional<Bytes> TreeCache::load_link(sign::TreeId child) {
  return find_link(pool_.borrow()->database(), key_id_, child);
}

Bytes TreeCache::keep_link(sign::TreeId child, ByteView link) {
  const BorrowedConnection connection = pool_.borrow();
  Transaction transaction{connection->database(), Access::write};
  connection->database().lock_row(schema().keys.name, key_id_);
  if (std::optional<Bytes> first = find_link(connection->database(), key_id_, child)) return *first;
  put_link(connection->database(), key_id_, child, link);
  transaction.commit();
  return to_bytes(link);
}

void put_nodes(Database& database, std::uint64_t key_id, sign::TreeId tree,
               const std::vector<Bytes>& chunks) {
  // Slower signers may still be in the tree before this one. Any earlier one is finished.
  schema().nodes.erase(database, "WHERE key_id = $1 AND level = $2 AND tree + 1 < $3",
                       {key_id, std::uint64_t{tree.level}, tree.number});
  for (std::uint64_t chunk = 0; chunk < chunks.size(); ++chunk) {
    schema().nodes.put(database,
                       {key_id, std::uint64_t{tree.level}, tree.number, chunk, chunks[chunk]});
  }
}

void put_link(Database& database, std::uint64_t key_id, sign::TreeId child, ByteView link) {
  schema().links.put(database, {key_id, std::uint64_t{child.level}, child.number, to_bytes(link)});
}

}  // namespace hbsign::state

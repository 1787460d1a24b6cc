#include "state/signing/tree_cache.hpp"

#include <algorithm>

#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

// The cell that follows the primary key `place`, if that row is there and intact.
std::optional<Bytes> load_cached(Database& database, const Table& table, const std::string& clauses,
                                 const Cells& place) {
  for (const Row& row : table.get_intact(database, clauses, place)) {
    if (std::equal(place.begin(), place.end(), row.cells().begin())) {
      return std::get<Bytes>(row.cells()[place.size()]);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Bytes> TreeCache::load_nodes(sign::TreeId tree, std::uint32_t chunk) {
  return load_cached(database_, schema().nodes,
                     "WHERE key_id = $1 AND level = $2 AND tree = $3 AND chunk = $4",
                     {key_id_, std::uint64_t{tree.level}, tree.number, std::uint64_t{chunk}});
}

void TreeCache::save_nodes(sign::TreeId tree, const std::vector<Bytes>& chunks) {
  Transaction transaction{database_, Access::write};
  database_.lock_row(schema().keys.name, key_id_);
  put_nodes(tree, chunks);
  transaction.commit();
}

void TreeCache::put_nodes(sign::TreeId tree, const std::vector<Bytes>& chunks) {
  // Slower signers may still be in the tree before this one. Any earlier one is finished.
  schema().nodes.erase(database_, "WHERE key_id = $1 AND level = $2 AND tree + 1 < $3",
                       {key_id_, std::uint64_t{tree.level}, tree.number});
  for (std::uint64_t chunk = 0; chunk < chunks.size(); ++chunk) {
    schema().nodes.put(database_,
                       {key_id_, std::uint64_t{tree.level}, tree.number, chunk, chunks[chunk]});
  }
}

std::optional<Bytes> TreeCache::load_link(sign::TreeId child) {
  return load_cached(database_, schema().links, "WHERE key_id = $1 AND level = $2 AND tree = $3",
                     {key_id_, std::uint64_t{child.level}, child.number});
}

Bytes TreeCache::keep_link(sign::TreeId child, ByteView link) {
  Transaction transaction{database_, Access::write};
  database_.lock_row(schema().keys.name, key_id_);
  if (std::optional<Bytes> first = load_link(child)) return *first;
  put_link(child, link);
  transaction.commit();
  return to_bytes(link);
}

void TreeCache::put_link(sign::TreeId child, ByteView link) {
  schema().links.put(database_,
                     {key_id_, std::uint64_t{child.level}, child.number, to_bytes(link)});
}

}  // namespace hbsign::state

// The signer's node cache and upper-level signatures, kept in the store.
// Both follow from the seed alone, so neither is logged or witnessed, and a damaged row is absent.
#pragma once

#include "core/sign/tree_store.hpp"
#include "state/store/connection.hpp"

namespace hbsign::state {

class TreeCache final : public sign::TreeStore {
 public:
  TreeCache(ConnectionPool& pool, std::uint64_t key_id) : pool_{pool}, key_id_{key_id} {}

  std::optional<Bytes> load_nodes(sign::TreeId tree, std::uint32_t chunk) override;
  void save_nodes(sign::TreeId tree, const std::vector<Bytes>& chunks) override;
  std::optional<Bytes> load_link(sign::TreeId child) override;
  Bytes keep_link(sign::TreeId child, ByteView link) override;

 private:
  ConnectionPool& pool_;
  std::uint64_t key_id_;
};

// The same writes, inside the caller's transaction.
void put_nodes(Database& database, std::uint64_t key_id, sign::TreeId tree,
               const std::vector<Bytes>& chunks);
void put_link(Database& database, std::uint64_t key_id, sign::TreeId child, ByteView link);

}  // namespace hbsign::state

// Bringing a key into a store: generated, read from another signer's file, or out of a bundle.
#pragma once

#include <map>

#include "core/sign/private_key.hpp"
#include "core/sign/tree_store.hpp"
#include "state/store.hpp"

namespace hbsign::state {

using Links = std::map<sign::TreeId, Bytes>;

struct NewKey {
  KeyRecord key;  // The store sets its id, witness and log fields.
  std::vector<Bytes> top_tree;
  Links links;
  LogEntry origin;  // The first log entry; the store sets its range.
};

// A key that this store has to itself, from `first_index` to the end.
KeyRecord origin_key(const std::string& name, const sign::PrivateKey& key, Bytes sealed_seed,
                     std::vector<std::string> formats, std::uint64_t first_index);

// These throw what add_key() would, before any time goes into building a tree.
void check_new_name(Store& store, const std::string& name);
void check_not_held(Store& store, const KeyRecord& key);

// Throws Error if the name is taken, or if this store or its witness has seen the range before.
KeyRecord add_key(Store& store, NewKey key);

inline constexpr std::size_t max_key_name = 200;

}  // namespace hbsign::state

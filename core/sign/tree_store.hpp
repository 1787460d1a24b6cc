// What a signer keeps between signatures. None of it is secret, and none of it is trusted.
#pragma once

#include <compare>
#include <optional>

#include "core/support/bytes.hpp"

namespace hbsign::sign {

struct TreeId {
  unsigned level;        // 0 is the top tree.
  std::uint64_t number;  // From the left, within its level.

  auto operator<=>(const TreeId&) const = default;
};

class TreeStore {
 public:
  virtual ~TreeStore() = default;

  // The node cache: a tree's upper levels, cut into chunks so that a signature reads only a few.
  virtual std::optional<Bytes> load_nodes(TreeId tree, std::uint32_t chunk) = 0;
  virtual void save_nodes(TreeId tree, const std::vector<Bytes>& chunks) = 0;  // Replaces all.

  // A link is the upper-level signature on the root of `child`.
  virtual std::optional<Bytes> load_link(TreeId child) = 0;

  // Stores `link` durably unless one is there already, and returns the one that is stored.
  virtual Bytes keep_link(TreeId child, ByteView link) = 0;
};

}  // namespace hbsign::sign

// Builds a tree, and keeps enough of it that any authentication path costs one small subtree.
//
// The cache holds the rows from height max(4, h - 16) to just below the root. They are cut into
// bands of 6 rows, from the bottom up, and a chunk is the part of a band that lies beneath one
// node: 126 nodes at most, row by row from the bottom. Chunks are numbered from the left, lowest
// band first. A path reads one chunk of each band.
#pragma once

#include "core/sign/resources.hpp"
#include "core/sign/tree.hpp"

namespace hbsign::sign {

struct BuiltTree {
  Bytes root;
  std::vector<Bytes> chunks;

  bool operator==(const BuiltTree&) const = default;
};

// Threads share a tree in subtrees of this height: some 10 ms of work for a CPU's lanes, or enough
// leaves to fill a GPU.
unsigned batch_height(const hbs_params& params, Device device);

// From the seed alone. `task` names the work in progress reports.
BuiltTree build_tree(const Tree& tree, const Resources& resources, std::string_view task);

using ChunkReader = std::function<std::optional<Bytes>(std::uint32_t chunk)>;

// The leaves beneath one node of the lowest cached row. Their paths have most of their work in
// common: they need all those leaves, and the same nodes of the cache.
class Neighbours {
 public:
  static std::uint32_t number_of(const hbs_params& params, LeafIndex leaf);  // From the left.

  // Those of `leaf`, from the seed and the cache.
  Neighbours(const Tree& tree, const kernels::Kernel& kernel, LeafIndex leaf,
             const ChunkReader& read);

  // The authentication path of one of them, unless chunks were missing or it does not lead to
  // `root`.
  std::optional<Bytes> path(const Tree& tree, LeafIndex leaf, ByteView root) const;

 private:
  std::vector<Bytes> rows_;  // The leaves, and each row above them that is not cached.
  Bytes upper_path_;
};

// The size of all the chunks of one tree.
std::uint64_t cache_size(const hbs_params& params);

}  // namespace hbsign::sign

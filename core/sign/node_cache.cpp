#include "core/sign/node_cache.hpp"

#include <algorithm>
#include <atomic>

#include "core/sign/batches.hpp"
#include "core/support/error.hpp"

namespace hbsign::sign {
namespace {

constexpr unsigned band_rows = 6;  // At n = 32, a chunk then fits one 4 KiB page of the store.
constexpr unsigned most_rows = 16;

unsigned lowest_cached_row(const hbs_params& params) {
  return std::max(4U + most_rows, unsigned{params.height}) - most_rows;
}

// Rows `low` to `high` - 1. Its chunks lie beneath the nodes of row `high`.
struct Band {
  unsigned low;
  unsigned high;
  std::uint32_t first_chunk;

  // The nodes that a chunk has in `row`, and in the rows before it.
  std::size_t width(unsigned row) const { return std::size_t{1} << (high - row); }
  std::size_t nodes_before(unsigned row) const { return 2 * (width(low) - width(row)); }
};

std::vector<Band> bands_of(const hbs_params& params) {
  std::vector<Band> bands;
  std::uint32_t chunks = 0;
  for (unsigned low = lowest_cached_row(params); low < params.height; low += band_rows) {
    bands.push_back({low, std::min(low + band_rows, unsigned{params.height}), chunks});
    chunks += 1U << (params.height - bands.back().high);
  }
  return bands;
}

// Consecutive nodes of one row of a tree.
class MerkleNodes {
 public:
  MerkleNodes(const Tree& tree, unsigned height, std::uint32_t first, std::size_t count)
      : tree_{tree}, height_{height}, first_{first}, nodes_(count * tree.params().n) {}

  unsigned height() const { return height_; }
  std::span<std::uint8_t> all() { return nodes_; }

  // `first` counts from the left of the whole tree.
  std::span<std::uint8_t> nodes(std::size_t first, std::size_t count) {
    return all().subspan((first - first_) * tree_.params().n, count * tree_.params().n);
  }

  // Becomes the parents of its nodes.
  void rise(const kernels::Kernel& kernel) {
    first_ /= 2;
    tree_.parents(kernel, ++height_, first_, nodes_, all().first(nodes_.size() / 2));
    nodes_.resize(nodes_.size() / 2);
  }

 private:
  const Tree& tree_;
  unsigned height_;
  std::uint32_t first_;
  Bytes nodes_;
};

// The leaves beneath node `index` of row `height`.
MerkleNodes leaves_beneath(const Tree& tree, const kernels::Kernel& kernel, unsigned height,
                           std::uint32_t index) {
  MerkleNodes row{tree, 0, index << height, std::size_t{1} << height};
  tree.leaves(kernel, index << height, row.all());
  return row;
}

MerkleNodes build_lowest_cached_row(const Tree& tree, const Resources& resources,
                                    std::string_view task) {
  const hbs_params& params = tree.params();
  const unsigned low = lowest_cached_row(params);
  const unsigned batch = batch_height(params, resources.device);
  const std::uint64_t leaves = std::uint64_t{1} << params.height;
  const kernels::Kernel& cpu = cpu_kernel(resources);

  MerkleNodes row{tree, low, 0, leaves >> low};
  std::atomic<std::uint64_t> done = 0;
  ProgressMeter meter{resources, task, leaves};
  const auto work = [&](const kernels::Kernel& kernel, std::uint64_t index) {
    MerkleNodes part = leaves_beneath(tree, kernel, batch, static_cast<std::uint32_t>(index));
    while (part.height() < low) part.rise(cpu);
    const std::size_t count = std::size_t{1} << (batch - low);
    std::ranges::copy(part.all(), row.nodes(index * count, count).begin());
    done += std::uint64_t{1} << batch;
  };
  run_batches(workers(resources), leaves >> batch, work, [&] {
    meter.update(done);
    return !meter.stop_requested();
  });
  meter.finish();
  if (done != leaves) {
    throw Error{Failure::interrupted, "interrupted while " + std::string{task},
                "run the command again"};
  }
  return row;
}

}  // namespace

unsigned batch_height(const hbs_params& params, Device device) {
  unsigned height = device == Device::cuda ? 18 : 5;
  while (leaf_cost(params) << height < 1 << 18) ++height;
  return std::clamp(height, lowest_cached_row(params), unsigned{params.height});
}

BuiltTree build_tree(const Tree& tree, const Resources& resources, std::string_view task) {
  MerkleNodes row = build_lowest_cached_row(tree, resources, task);
  BuiltTree built;
  for (const Band& band : bands_of(tree.params())) {
    const std::size_t count = std::size_t{1} << (tree.params().height - band.high);
    built.chunks.resize(band.first_chunk + count);
    for (; row.height() < band.high; row.rise(cpu_kernel(resources))) {
      const std::size_t width = band.width(row.height());
      for (std::size_t chunk = 0; chunk < count; ++chunk) {
        append(built.chunks[band.first_chunk + chunk], row.nodes(chunk * width, width));
      }
    }
  }
  built.root = to_bytes(row.all());
  return built;
}

std::uint32_t Neighbours::number_of(const hbs_params& params, LeafIndex leaf) {
  return static_cast<std::uint32_t>(leaf) >> lowest_cached_row(params);
}

Neighbours::Neighbours(const Tree& tree, const kernels::Kernel& kernel, LeafIndex leaf,
                       const ChunkReader& read) {
  const hbs_params& params = tree.params();
  const auto index = static_cast<std::uint32_t>(leaf);
  const unsigned low = lowest_cached_row(params);

  MerkleNodes row = leaves_beneath(tree, kernel, low, index >> low);
  for (; row.height() < low; row.rise(kernel)) rows_.push_back(to_bytes(row.all()));

  for (const Band& band : bands_of(params)) {
    const std::optional<Bytes> chunk = read(band.first_chunk + (index >> band.high));
    if (!chunk || chunk->size() != band.nodes_before(band.high) * params.n) return;
    for (unsigned height = band.low; height < band.high; ++height) {
      const std::size_t sibling = ((index >> height) ^ 1) % band.width(height);
      const std::size_t at = band.nodes_before(height) + sibling;
      append(upper_path_, ByteView{*chunk}.subspan(at * params.n, params.n));
    }
  }
}

std::optional<Bytes> Neighbours::path(const Tree& tree, LeafIndex leaf, ByteView root) const {
  const std::size_t n = tree.params().n;
  const auto index = static_cast<std::uint32_t>(leaf);
  const auto node = [&](const Bytes& row, std::size_t number) {
    return ByteView{row}.subspan(number * n % row.size(), n);
  };
  Bytes path;
  for (unsigned height = 0; height < rows_.size(); ++height)
    append(path, node(rows_[height], (index >> height) ^ 1));
  append(path, upper_path_);
  if (path.size() != tree.params().height * n) return std::nullopt;

  const Bytes reached =
      Engine{tree.public_part()}.root_from_leaf(leaf, node(rows_.at(0), index), path);
  if (!std::ranges::equal(reached, root)) return std::nullopt;
  return path;
}

std::uint64_t cache_size(const hbs_params& params) {
  const std::uint64_t nodes = (std::uint64_t{2} << (params.height - lowest_cached_row(params))) - 2;
  return nodes * params.n;
}

}  // namespace hbsign::sign

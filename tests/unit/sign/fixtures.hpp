// A key with its trees in memory, and a kernel that tests can watch and bend.
#pragma once

#include <atomic>
#include <map>

#include "core/kernels/kernel.hpp"
#include "core/sign/signer.hpp"
#include "core/sign/verification.hpp"
#include "core/support/error.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::sign {

struct TestReservations {
  static Reservation make(KeySlot slot) { return Reservation{std::move(slot)}; }
};

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool sanitized = true;  // Hashing is then some ten times slower.
#else
inline constexpr bool sanitized = false;
#endif

struct MemoryTrees final : TreeStore {
  std::map<TreeId, std::vector<Bytes>> nodes;
  std::map<TreeId, Bytes> links;
  std::size_t bytes_read = 0;

  std::optional<Bytes> load_nodes(TreeId tree, std::uint32_t chunk) override {
    if (!nodes.contains(tree) || chunk >= nodes[tree].size()) return std::nullopt;
    bytes_read += nodes[tree][chunk].size();
    return nodes[tree][chunk];
  }
  void save_nodes(TreeId tree, const std::vector<Bytes>& chunks) override { nodes[tree] = chunks; }
  std::optional<Bytes> load_link(TreeId child) override {
    return links.contains(child) ? std::optional{links[child]} : std::nullopt;
  }
  Bytes keep_link(TreeId child, ByteView link) override {
    return links.try_emplace(child, to_bytes(link)).first->second;
  }
};

inline Bytes pattern(std::size_t size, unsigned salt = 0) {
  Bytes out(size);
  for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<std::uint8_t>(i * 151 + salt * 7 + 3);
  return out;
}

inline Message plain(Bytes bytes) { return {nullptr, std::move(bytes), std::nullopt}; }

class TestKey {
 public:
  TestKey(const ParameterSet& set, ByteView seed, const Resources& resources = {})
      : TestKey{generate_key(set, Secret(seed.begin(), seed.end()), resources)} {}
  explicit TestKey(const std::string& name, const Resources& resources = {})
      : TestKey{ParameterSet::parse(name), pattern(seed_size(ParameterSet::parse(name))),
                resources} {}

  Signer signer(const Resources& resources = {}) { return {key, trees, resources}; }

  Reservation reserve(std::uint64_t index, std::optional<CounterPlace> tuned = std::nullopt,
                      std::optional<Binding> binding = std::nullopt) const {
    return TestReservations::make(
        {key.public_key, SignatureIndex{index}, tuned, std::move(binding)});
  }

  Signature sign(std::uint64_t index, const Bytes& message, const Resources& resources = {}) {
    return signer(resources).sign(reserve(index), plain(message));
  }

  Verdict check(ByteView signature, ByteView message) const {
    return verify(key.public_key, signature, [&](const Sink& sink) { sink(message); });
  }

  PrivateKey key;
  MemoryTrees trees;

 private:
  explicit TestKey(GeneratedKey made) : key{std::move(made.key)} {
    trees.save_nodes({0, 0}, made.top_tree);
  }
};

// The best kernel, with its calls counted. It can decline them all, or get one of them wrong.
struct WatchedKernel final : kernels::Kernel {
  bool declines = false;
  std::optional<std::size_t> wrong_leaves_call;  // Counted from 0.
  std::optional<std::size_t> wrong_chains_call;
  std::function<void(kernels::Trial&)> bend_search;

  mutable std::atomic<std::size_t> leaf_count = 0, parent_count = 0;
  mutable std::atomic<std::size_t> leaves_calls = 0, chains_calls = 0;

  Resources resources() const {
    Resources out;
    out.kernel = this;
    return out;
  }

  std::string_view name() const override { return "watched"; }
  bool leaves(const kernels::TreeView& tree, std::uint32_t first,
              std::span<std::uint8_t> out) const override {
    if (declines || !kernels::best_kernel().leaves(tree, first, out)) return false;
    leaf_count += out.size() / tree.ots.n;
    if (leaves_calls++ == wrong_leaves_call) out.back() ^= 1;
    return true;
  }
  bool parents(const kernels::TreeView& tree, unsigned height, std::uint32_t first,
               ByteView children, std::span<std::uint8_t> out) const override {
    parent_count += out.size() / tree.ots.n;
    return !declines && kernels::best_kernel().parents(tree, height, first, children, out);
  }
  bool chains(const kernels::TreeView& tree, std::uint32_t leaf, ByteView digits,
              std::span<std::uint8_t> out) const override {
    if (declines || !kernels::best_kernel().chains(tree, leaf, digits, out)) return false;
    if (chains_calls++ == wrong_chains_call) out.front() ^= 1;
    return true;
  }
  std::optional<kernels::Trial> search(const kernels::SearchInput& job,
                                       kernels::CounterRange range) const override {
    if (declines) return std::nullopt;
    auto best = kernels::best_kernel().search(job, range);
    if (best && bend_search) bend_search(*best);
    return best;
  }
};

// The kind of Error that `action` throws, if it does.
inline std::optional<Failure> failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.failure();
  }
  return std::nullopt;
}

}  // namespace hbsign::sign

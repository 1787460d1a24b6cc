#include "state/secret/seed_key.hpp"

#include <atomic>
#include <thread>

#include "core/sign/batches.hpp"
#include "state/store/tree_cache.hpp"

namespace hbsign::state {
namespace {

class SeedKey final : public SigningKey {
 public:
  SeedKey(const Key& key, const Secret& seed)
      : secret_{key.info().parameters, seed, key.info().public_key},
        trees_{key.pool(), key.info().id},
        signer_{secret_, trees_, {}},
        hooks_{key.pool().hooks()} {}

  sign::Signature sign(sign::Reservation reservation, const Message& message,
                       const sign::Resources& resources) const override {
    return signer_.with(resources).sign(std::move(reservation), message);
  }

  // From the middle of a lower tree on, the next one is built. Whoever needs it too early waits.
  void work_ahead(std::uint64_t index, std::uint64_t end,
                  const sign::Resources& resources) const override {
    const std::uint64_t size = std::uint64_t{1} << secret_.parameters.bottom().height;
    const std::uint64_t next_tree = index - index % size + size;
    if (index % size < size / 2 || next_tree >= end) return;
    const std::scoped_lock lock{mutex_};
    if (next_tree <= built_to_ || is_building_.exchange(true)) return;
    built_to_ = next_tree;
    const auto build = [this, next_tree, resources](const std::stop_token& stop) {
      sign::Resources own = resources;
      own.stop_requested = [&] { return stop.stop_requested(); };
      sign::lower_priority();
      try {
        signer_.with(own).store_links(sign::SignatureIndex{next_tree});
      } catch (const std::exception& error) {  // The call that needs the tree will try again.
        hooks_.log(Level::detail, std::string{"the next tree was not built: "} + error.what());
      }
      is_building_ = false;
    };
    try {
      builder_ = std::jthread{build};
    } catch (const std::system_error&) {  // There is no thread to spare.
      is_building_ = false;
    }
  }

  sign::SearchJob search_job(std::uint64_t index, const Message& message, std::uint64_t trials,
                             const sign::Resources& resources) const override {
    return signer_.with(resources).search_job(sign::SignatureIndex{index}, message, trials);
  }

  // A range that starts or ends inside a tree shares the links above it with its neighbour.
  Links shared_links(std::uint64_t first, std::uint64_t end,
                     const sign::Resources& resources) const override {
    const sign::ParameterSet& set = secret_.parameters;
    Links links;
    for (const std::uint64_t edge : {first, end}) {
      if (edge == 0 || edge == set.capacity() || set.levels() == 1) continue;
      const sign::SignatureIndex below{edge - 1};
      const sign::SignatureIndex above{edge};
      if (set.tree_at(1, below) != set.tree_at(1, above)) continue;
      for (const sign::TreeId child :
           signer_.with(resources).store_links(edge == end ? below : above))
        links[child] = trees_.load_link(child).value();
    }
    return links;
  }

  void check() const override { signer_.check_seed(); }

 private:
  sign::PrivateKey secret_;
  mutable TreeCache trees_;  // All that changes is in the store.
  const sign::Signer signer_;
  const Hooks& hooks_;

  mutable std::mutex mutex_;
  mutable std::uint64_t built_to_ = 0;
  mutable std::atomic<bool> is_building_ = false;
  mutable std::jthread builder_;  // It is the last member, and so ends before all that it uses.
};

}  // namespace

std::unique_ptr<SigningKey> seed_key(const Key& key, const Secret& seed) {
  return std::make_unique<SeedKey>(key, seed);
}

}  // namespace hbsign::state

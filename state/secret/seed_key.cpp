#include "state/secret/seed_key.hpp"

#include "state/store/tree_cache.hpp"

namespace hbsign::state {
namespace {

class SeedKey final : public SigningKey {
 public:
  SeedKey(const Key& key, const Secret& seed)
      : secret_{key.info().parameters, seed, key.info().public_key},
        trees_{key.pool(), key.info().id} {}

  sign::Signature sign(sign::Reservation reservation, const Message& message,
                       const sign::Resources& resources) const override {
    return signer(resources).sign(std::move(reservation), message);
  }

  sign::SearchJob search_job(std::uint64_t index, const Message& message, std::uint64_t trials,
                             const sign::Resources& resources) const override {
    return signer(resources).search_job(sign::SignatureIndex{index}, message, trials);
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
      for (const sign::TreeId child : signer(resources).store_links(edge == end ? below : above))
        links[child] = trees_.load_link(child).value();
    }
    return links;
  }

  void check() const override { signer({}).check_seed(); }

 private:
  sign::Signer signer(const sign::Resources& resources) const {
    return {secret_, trees_, resources};
  }

  sign::PrivateKey secret_;
  mutable TreeCache trees_;  // All that changes is in the store.
};

}  // namespace

std::unique_ptr<SigningKey> seed_key(const Key& key, const Secret& seed) {
  return std::make_unique<SeedKey>(key, seed);
}

}  // namespace hbsign::state

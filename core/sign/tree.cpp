#include "core/sign/tree.hpp"

#include <algorithm>
#include <array>

#include "core/sign/hashes.hpp"
#include "hbs/derive.h"

namespace hbsign::sign {
namespace {

// For hbs/derive.h, which the signer for devices shares. Secrets stay on the portable code.
struct DerivingEngine : hbs_engine {
  explicit DerivingEngine(const hbs_tree& on) : hbs_engine{} {
    hbs_engine_init(this, nullptr);
    tree = on;
    hbs_engine_select(this);
  }
  ~DerivingEngine() { wipe(this, sizeof *this); }
};

}  // namespace

Tree::Tree(const hbs_params& params, ByteView public_seed, ByteView secret_seed,
           std::uint32_t layer, std::uint64_t address)
    : params_{params},
      public_seed_{to_bytes(public_seed)},
      secret_seed_{secret_seed.begin(), secret_seed.end()},
      layer_{layer},
      address_{address} {}

std::optional<kernels::TreeView> Tree::for_kernels() const {
  const HashFunction* hash = find_hash(params_.hash);
  const bool lms = params_.construction == &hbs_lms_construction;
  const bool xmss = params_.construction == &hbs_xmss_construction;
  if (!hash || !hash->in_kernels || !(lms || xmss) || secret_seed_.size() != params_.n)
    return std::nullopt;
  return kernels::TreeView{.scheme = lms ? kernels::TreeKind::lms : kernels::TreeKind::xmss,
                           .ots = {*hash->in_kernels, params_.n, params_.digit_bits},
                           .height = params_.height,
                           .public_seed = public_seed_,
                           .secret_seed = secret_seed_,
                           .layer = layer_,
                           .address = address_};
}

void Tree::leaves(const kernels::Kernel& kernel, std::uint32_t first,
                  std::span<std::uint8_t> out) const {
  const StackWiper wiper;
  if (const auto tree = for_kernels(); tree && kernel.leaves(*tree, first, out)) return;

  const Bytes to_the_end(params_.chains, static_cast<std::uint8_t>((1U << params_.digit_bits) - 1));
  Engine engine{public_part()};
  Bytes ends(std::size_t{params_.chains} * params_.n);
  for (std::uint32_t i = 0; i < out.size() / params_.n; ++i) {
    walk_chains(engine, LeafIndex{first + i}, to_the_end, ends);
    engine.leaf(LeafIndex{first + i}, ends, &out[std::size_t{i} * params_.n]);
  }
}

void Tree::parents(const kernels::Kernel& kernel, unsigned height, std::uint32_t first,
                   ByteView children, std::span<std::uint8_t> out) const {
  if (const auto tree = for_kernels();
      tree && kernel.parents(*tree, height, first, children, out)) {
    return;
  }
  Engine engine{public_part()};
  const std::size_t n = params_.n;
  for (std::uint32_t i = 0; i < out.size() / n; ++i) {
    engine.parent(height, first + i, &children[2 * n * i], &children[2 * n * i + n], &out[n * i]);
  }
}

Bytes Tree::sign_once(const kernels::Kernel& kernel, LeafIndex leaf, ByteView digest) const {
  const StackWiper wiper;
  const hbs_digits digits = digits_of(params_, digest);
  Bytes steps(params_.chains);
  for (std::uint32_t chain = 0; chain < params_.chains; ++chain) {
    steps[chain] = static_cast<std::uint8_t>(hbs_digit(&params_, &digits, chain));
  }
  Bytes values(std::size_t{params_.chains} * params_.n);
  const auto tree = for_kernels();
  if (!tree || !kernel.chains(*tree, static_cast<std::uint32_t>(leaf), steps, values)) {
    Engine engine{public_part()};
    walk_chains(engine, leaf, steps, values);
  }
  return values;
}

void Tree::walk_chains(Engine& engine, LeafIndex leaf, ByteView steps,
                       std::span<std::uint8_t> out) const {
  Secret values = chain_starts(leaf);
  for (std::uint32_t chain = 0; chain < params_.chains; ++chain) {
    engine.walk(leaf, chain, steps[chain], &values[std::size_t{chain} * params_.n]);
  }
  std::ranges::copy(values, out.begin());
}

Secret Tree::chain_starts(LeafIndex leaf) const {
  DerivingEngine engine{public_part()};
  const hbs_secret secret{secret_seed_.data(), secret_seed_.size()};
  Secret starts(std::size_t{params_.chains} * params_.n);
  hbs_derive_chain_starts(&engine, &secret, static_cast<std::uint32_t>(leaf), starts.data());
  return starts;
}

Secret Tree::derive(LeafIndex leaf, std::uint16_t tag) const {
  DerivingEngine engine{public_part()};
  const hbs_secret secret{secret_seed_.data(), secret_seed_.size()};
  Secret out(params_.n);
  hbs_derive_lms(&engine, &secret, static_cast<std::uint32_t>(leaf), tag, out.data());
  return out;
}

Bytes Tree::xmss_randomizer(ByteView sk_prf, SignatureIndex index) const {
  const StackWiper wiper;
  DerivingEngine engine{public_part()};
  Bytes out(params_.n);
  hbs_derive_xmss_randomizer(&engine, sk_prf.data(), static_cast<std::uint64_t>(index), out.data());
  return out;
}

// Never inlined, so that `area` lies where the frames of the scope's calls lay.
[[gnu::noinline]] StackWiper::~StackWiper() {
  std::array<std::uint8_t, 32 * 1024> area;
  wipe(area.data(), area.size());
}

std::uint64_t leaf_cost(const hbs_params& params) {
  const std::uint64_t blocks_a_step = params.scheme == HBS_LMS ? 1 : 4;
  return blocks_a_step * params.chains << params.digit_bits;
}

}  // namespace hbsign::sign

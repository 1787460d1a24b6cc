#include "core/sign/tree.hpp"

#include <algorithm>
#include <array>

#include "core/sign/hashes.hpp"

namespace hbsign::sign {
namespace {

constexpr std::uint64_t prf_keygen_prefix = 4;  // SP 800-208, Section 5.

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
                           .shape = {*hash->in_kernels, params_.n, params_.digit_bits},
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
  const std::size_t n = params_.n;
  Secret starts(params_.chains * n);
  if (params_.scheme == HBS_LMS) {
    for (std::uint16_t chain = 0; chain < params_.chains; ++chain) {
      std::ranges::copy(derive(leaf, chain), &starts[chain * n]);
    }
    return starts;
  }
  // PRF_keygen(SK_SEED, PUB_SEED || ADRS) of SP 800-208, Section 6.2.
  SecretHash keyed{*params_.hash};
  keyed.add(prf_keygen_prefix, params_.prefix_size).add(secret_seed_).add(public_seed_);
  const hbs_tree tree = public_part();
  std::array<std::uint8_t, HBS_ADDRESS_SIZE> address{};
  for (std::uint32_t chain = 0; chain < params_.chains; ++chain) {
    hbs_xmss_address(&tree, HBS_ADDRESS_OTS, static_cast<std::uint32_t>(leaf), chain, 0,
                     address.data());
    SecretHash{keyed}.add(address).finish(std::span{starts}.subspan(chain * n, n));
  }
  return starts;
}

Secret Tree::derive(LeafIndex leaf, std::uint16_t tag) const {
  Secret out(params_.n);
  SecretHash{*params_.hash}
      .add(public_seed_)
      .add(static_cast<std::uint32_t>(leaf), 4)
      .add(tag, 2)
      .add(0xff, 1)
      .add(secret_seed_)
      .finish(out);
  return out;
}

SecretHash& SecretHash::add(ByteView bytes) {
  hash_->update(&state_, bytes.data(), bytes.size());
  return *this;
}

SecretHash& SecretHash::add(std::uint64_t value, std::size_t width) {
  Bytes bytes;
  append_big_endian(bytes, value, width);
  return add(bytes);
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

// One Merkle tree with its secret seed: its nodes, and the signatures of its one-time keys.
#pragma once

#include <optional>

#include "core/kernels/kernel.hpp"
#include "core/sign/engine.hpp"
#include "core/support/secret.hpp"

namespace hbsign::sign {

// Each call offers its work to a kernel, and does it on the verifier's engine if that declines or
// does not know the construction. Calls may run side by side.
class Tree {
 public:
  // `public_seed` is I or PUB_SEED. `layer` and `address` are for XMSS^MT (RFC 8391, Section 2.5).
  Tree(const hbs_params& params, ByteView public_seed, ByteView secret_seed,
       std::uint32_t layer = 0, std::uint64_t address = 0);

  const hbs_params& params() const { return params_; }
  ByteView public_seed() const { return public_seed_; }

  // Borrows from this tree.
  hbs_tree public_part() const { return {params_, public_seed_.data(), layer_, address_}; }

  // As the calls of the same names in kernels::Kernel.
  void leaves(const kernels::Kernel& kernel, std::uint32_t first,
              std::span<std::uint8_t> out) const;
  void parents(const kernels::Kernel& kernel, unsigned height, std::uint32_t first,
               ByteView children, std::span<std::uint8_t> out) const;

  // The chain values that sign `digest`. Two such results for one leaf let anyone forge.
  Bytes sign_once(const kernels::Kernel& kernel, LeafIndex leaf, ByteView digest) const;

  // As hbs_derive_lms() and hbs_derive_xmss_randomizer().
  Secret derive(LeafIndex leaf, std::uint16_t tag) const;
  Bytes xmss_randomizer(ByteView sk_prf, SignatureIndex index) const;

 private:
  std::optional<kernels::TreeView> for_kernels() const;

  // Writes each chain's value after `steps[chain]` steps from its secret start.
  void walk_chains(Engine& engine, LeafIndex leaf, ByteView steps,
                   std::span<std::uint8_t> out) const;
  Secret chain_starts(LeafIndex leaf) const;

  hbs_params params_;
  Bytes public_seed_;
  Secret secret_seed_;
  std::uint32_t layer_;
  std::uint64_t address_;
};

// When it goes out of scope, wipes the stack that deeper calls have used and left secrets on.
struct StackWiper {
  ~StackWiper();
};

// About how many blocks are hashed for one leaf: enough to size batches.
std::uint64_t leaf_cost(const hbs_params& params);

}  // namespace hbsign::sign

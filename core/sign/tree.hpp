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

  // LMS only: H(I || u32str(q) || u16str(tag) || u8str(0xff) || SEED), RFC 8554, Appendix A.
  Secret derive(LeafIndex leaf, std::uint16_t tag) const;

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

// A hash of secrets, on the portable code. A copy carries on from the same point.
class SecretHash {
 public:
  explicit SecretHash(const hbs_hash& hash) : hash_{&hash} { hash.init(&state_); }
  SecretHash(const SecretHash&) = default;
  SecretHash& operator=(const SecretHash&) = default;
  ~SecretHash() { wipe(&state_, sizeof state_); }

  SecretHash& add(ByteView bytes);
  SecretHash& add(std::uint64_t value, std::size_t width);  // Big-endian.
  void finish(std::span<std::uint8_t> out) { hash_->finish(&state_, out.data(), out.size()); }

 private:
  const hbs_hash* hash_;
  hbs_hash_state state_{};
};

// When it goes out of scope, wipes the stack that deeper calls have used and left secrets on.
struct StackWiper {
  ~StackWiper();
};

// About how many blocks are hashed for one leaf: enough to size batches.
std::uint64_t leaf_cost(const hbs_params& params);

}  // namespace hbsign::sign

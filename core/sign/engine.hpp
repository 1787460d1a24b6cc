// The verifier's engine, as the signer uses it.
#pragma once

#include "core/sign/parameters.hpp"
#include "core/support/stream.hpp"
#include "hbs/engine.h"

namespace hbsign::sign {

// Works on one tree, for one thread. It wipes itself, since chain secrets may pass through it.
class Engine {
 public:
  // Borrows `tree.seed`. Hashes fast, but walks chains in the verifier's code and not a kernel's.
  explicit Engine(const hbs_tree& tree);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // The tree's hash of `input`.
  Bytes digest(const std::function<void(const Sink&)>& input);

  void walk(LeafIndex leaf, std::uint32_t chain, std::uint32_t steps, std::uint8_t* value);
  void leaf(LeafIndex leaf, ByteView chain_ends, std::uint8_t* out);
  void parent(unsigned height, std::uint32_t index, const std::uint8_t* left,
              const std::uint8_t* right, std::uint8_t* out);

  // The root to which an authentication path leads from a leaf's node,
  Bytes root_from_leaf(LeafIndex leaf, ByteView node, ByteView path);
  // and from a one-time signature on `digest`.
  Bytes root_from_signature(LeafIndex leaf, ByteView digest, ByteView values, ByteView path);

 private:
  const hbs_params& params() const { return engine_.tree.params; }
  void check() const;

  hbs_engine engine_;
};

// A digest of `params.n` bytes with its checksum.
hbs_digits digits_of(const hbs_params& params, ByteView digest);

}  // namespace hbsign::sign

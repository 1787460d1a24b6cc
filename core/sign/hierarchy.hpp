// What HSS and XMSS^MT each do above the single tree: derive the trees, and encode the results.
#pragma once

#include <memory>

#include "core/sign/tree.hpp"

namespace hbsign::sign {

// The part of a signature that comes from one tree.
struct TreeSignature {
  Bytes values;  // Of the one-time signature.
  Bytes path;
  Bytes child_root;  // What it signs; empty on the bottom level, which signs the message.
};

// The trees that one index passes through, top first, with everything derived for that index.
class Hierarchy {
 public:
  // Borrows `parameters` and `seed`, which must fit them.
  static std::unique_ptr<Hierarchy> at(const ParameterSet& parameters, ByteView seed,
                                       SignatureIndex index);
  virtual ~Hierarchy() = default;

  const Tree& tree(unsigned level) const { return trees_.at(level); }
  LeafIndex leaf(unsigned level) const { return parameters_.leaf_at(level, index_); }

  virtual Bytes public_key(ByteView root) const = 0;

  // C or r, for the signature on the message.
  virtual Bytes randomizer() const = 0;

  // What is hashed before the message. `root` is the public key's.
  virtual Bytes message_prefix(ByteView randomizer, ByteView root) const = 0;

  // What the one-time key on `level` signs, to vouch for the tree below it.
  virtual Bytes link_digest(unsigned level, ByteView child_root) const = 0;

  // `levels` is top first.
  virtual Bytes encode(ByteView randomizer, const std::vector<TreeSignature>& levels) const = 0;

 protected:
  Hierarchy(const ParameterSet& parameters, SignatureIndex index)
      : parameters_{parameters}, index_{index} {}

  // The construction's message prefix, for the tree on `level`.
  Bytes prefix(unsigned level, std::uint64_t index, ByteView randomizer, ByteView root) const {
    const hbs_tree on = tree(level).public_part();
    Bytes out(HBS_MAX_MESSAGE_PREFIX);
    out.resize(on.params.construction->message_prefix(&on, index, randomizer.data(), root.data(),
                                                      out.data()));
    return out;
  }

  const ParameterSet& parameters_;
  SignatureIndex index_;
  std::vector<Tree> trees_;
};

std::unique_ptr<Hierarchy> hss_hierarchy(const ParameterSet&, ByteView seed, SignatureIndex);
std::unique_ptr<Hierarchy> xmss_hierarchy(const ParameterSet&, ByteView seed, SignatureIndex);

inline std::unique_ptr<Hierarchy> Hierarchy::at(const ParameterSet& parameters, ByteView seed,
                                                SignatureIndex index) {
  return (parameters.scheme() == Scheme::hss ? hss_hierarchy : xmss_hierarchy)(parameters, seed,
                                                                               index);
}

}  // namespace hbsign::sign

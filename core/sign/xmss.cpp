// XMSS and XMSS^MT keys and signatures (RFC 8391, Sections 4.1 and 4.2).
// The seed is SK_SEED || SK_PRF || PUB_SEED. All trees share it, and differ by their addresses.
#include "core/sign/hierarchy.hpp"

namespace hbsign::sign {
namespace {

class Xmss final : public Hierarchy {
 public:
  Xmss(const ParameterSet& parameters, ByteView seed, SignatureIndex index)
      : Hierarchy{parameters, index}, sk_prf_{seed.subspan(params().n, params().n)} {
    for (unsigned level = 0; level < parameters.levels(); ++level) {
      // The RFC counts layers from the bottom.
      trees_.emplace_back(params(), seed.last(params().n), seed.first(params().n),
                          parameters.levels() - 1 - level, parameters.tree_at(level, index));
    }
  }

  // Sections 4.1.7 and 4.2.2.
  Bytes public_key(ByteView root) const override {
    Bytes out;
    append_big_endian(out, params().type, 4);
    append(out, root);
    append(out, tree(0).public_seed());
    return out;
  }

  Bytes randomizer() const override { return tree(0).xmss_randomizer(sk_prf_, index_); }

  Bytes message_prefix(ByteView randomizer, ByteView root) const override {
    return prefix(0, index(), randomizer, root);
  }

  // Algorithm 16 signs a root as it is, unhashed.
  Bytes link_digest(unsigned /*level*/, ByteView child_root) const override {
    return to_bytes(child_root);
  }

  // Sections 4.1.8 and 4.2.3: the bottom layer comes first.
  Bytes encode(ByteView randomizer, const std::vector<TreeSignature>& levels) const override {
    Bytes out;
    append_big_endian(out, index(), hbs_index_size(&params()));
    append(out, randomizer);
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      append(out, level->values);
      append(out, level->path);
    }
    return out;
  }

 private:
  const hbs_params& params() const { return parameters_.at(0); }
  std::uint64_t index() const { return static_cast<std::uint64_t>(index_); }

  ByteView sk_prf_;
};

}  // namespace

std::unique_ptr<Hierarchy> xmss_hierarchy(const ParameterSet& parameters, ByteView seed,
                                          SignatureIndex index) {
  return std::make_unique<Xmss>(parameters, seed, index);
}

}  // namespace hbsign::sign

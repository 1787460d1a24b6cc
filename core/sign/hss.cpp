// HSS keys and signatures (RFC 8554, Section 6). The seed is SEED || I, of the top tree.
#include "core/sign/hierarchy.hpp"
#include "hbs/derive.h"

namespace hbsign::sign {
namespace {

class Hss final : public Hierarchy {
 public:
  Hss(const ParameterSet& parameters, ByteView seed, SignatureIndex index)
      : Hierarchy{parameters, index} {
    const StackWiper wiper;
    trees_.emplace_back(parameters.at(0), seed.last(HBS_LMS_ID_SIZE),
                        seed.first(seed.size() - HBS_LMS_ID_SIZE));
    for (unsigned level = 1; level < parameters.levels(); ++level) {
      const Secret identifier = trees_.back().derive(leaf(level - 1), HBS_LMS_CHILD_ID);
      const Secret child_seed = trees_.back().derive(leaf(level - 1), HBS_LMS_CHILD_SEED);
      trees_.emplace_back(parameters.at(level), ByteView{identifier}.first(HBS_LMS_ID_SIZE),
                          child_seed);
    }
  }

  // Section 6.1.
  Bytes public_key(ByteView root) const override {
    Bytes out;
    append_big_endian(out, parameters_.levels(), 4);
    append(out, lms_public_key(0, root));
    return out;
  }

  Bytes randomizer() const override { return randomizer_on(bottom()); }

  Bytes message_prefix(ByteView randomizer, ByteView /*root*/) const override {
    return prefix(bottom(), q(bottom()), randomizer, {});
  }

  // The child's whole public key is an ordinary message (Section 6.1).
  Bytes link_digest(unsigned level, ByteView child_root) const override {
    return Engine{tree(level).public_part()}.digest([&](const Sink& sink) {
      sink(prefix(level, q(level), randomizer_on(level), {}));
      sink(lms_public_key(level + 1, child_root));
    });
  }

  // Section 6.2, around the LMS signatures of Section 5.4.
  Bytes encode(ByteView randomizer, const std::vector<TreeSignature>& levels) const override {
    Bytes out;
    append_big_endian(out, bottom(), 4);
    for (unsigned level = 0; level <= bottom(); ++level) {
      append_big_endian(out, q(level), 4);
      append_big_endian(out, parameters_.at(level).ots_type, 4);
      append(out, level == bottom() ? to_bytes(randomizer) : randomizer_on(level));
      append(out, levels[level].values);
      append_big_endian(out, parameters_.at(level).type, 4);
      append(out, levels[level].path);
      if (level < bottom()) append(out, lms_public_key(level + 1, levels[level].child_root));
    }
    return out;
  }

 private:
  unsigned bottom() const { return parameters_.levels() - 1; }
  std::uint32_t q(unsigned level) const { return static_cast<std::uint32_t>(leaf(level)); }

  Bytes randomizer_on(unsigned level) const {
    const StackWiper wiper;
    return to_bytes(tree(level).derive(leaf(level), HBS_LMS_RANDOMIZER));
  }

  // Section 5.3.
  Bytes lms_public_key(unsigned level, ByteView root) const {
    Bytes out;
    append_big_endian(out, parameters_.at(level).type, 4);
    append_big_endian(out, parameters_.at(level).ots_type, 4);
    append(out, tree(level).public_seed());
    append(out, root);
    return out;
  }
};

}  // namespace

std::unique_ptr<Hierarchy> hss_hierarchy(const ParameterSet& parameters, ByteView seed,
                                         SignatureIndex index) {
  return std::make_unique<Hss>(parameters, seed, index);
}

}  // namespace hbsign::sign

// Leaves whose chains, over nine tenths of their work, stay in the registers' own layout. The
// hashes of the chains' ends are those of ../lanes.
#pragma once

#include "core/kernels/lanes/routines_for.hpp"
#include "core/kernels/sha_ni/compression.hpp"

namespace hbsign::kernels::sha_ni {
namespace {

HBSIGN_INLINE void to_lanes(Value<Family>& out, const State (&v)[lanes]) {
  transpose(out.word, v[0].abcd(), v[1].abcd(), v[2].abcd(), v[3].abcd());
  transpose(out.word + 4, v[0].efgh(), v[1].efgh(), v[2].efgh(), v[3].efgh());
}

// RFC 8554, Section 4.3, Algorithm 1, step 4. A step hashes I || q || i || j || value, one block.
class LmsChainEnds {
 public:
  explicit LmsChainEnds(const TreeView& tree) : last_digit_{(1U << tree.ots.digit_bits) - 1} {
    const unsigned n = tree.ots.n, size = LmsLayout::chain_value + n;
    std::uint8_t block[block_size] = {}, seed[32] = {}, places[2][block_size];
    std::memcpy(block, tree.public_seed.data(), LmsLayout::identifier_size);
    block[size] = Family::first_padding_byte;
    Words<Family>::write(block + 60, Family::last_padding_word(size));
    std::memcpy(seed, tree.secret_seed.data(), n);
    seed_ = State::read(seed);

    std::memset(places, nowhere, sizeof places);
    for (unsigned half = 0; half < 2; ++half) {
      for (unsigned place = 0; place < sizeof(Quad); ++place) {
        const unsigned byte = 4 * ShaNi::layout[half][place / 4] + 3 - place % 4;
        if (byte < n)
          places[half][LmsLayout::chain_value + byte] = static_cast<std::uint8_t>(place);
      }
    }
    for (std::size_t q = 0; q < 4; ++q) {
      fixed_[q] = read_quad(block, q);
      from_abef_[q] = read_quad(places[0], q);
      from_cdgh_[q] = read_quad(places[1], q);
    }
    after_identifier_.four_rounds(0, fixed_[0]);
  }

  void select_leaf(Quad leaves) {
    for (unsigned s = 0; s < lanes; ++s) leaf_[s] = Quad{leaves[s]};
  }

  [[gnu::noinline]] void walk(Value<Family>& ends, unsigned chain) const {
    State values[lanes] = {seed_, seed_, seed_, seed_};
    // Appendix A derives the start with the layout of a step numbered 0xff, here the one before 0.
    for (unsigned step = 0; step <= last_digit_; ++step) {
      const Quad position{0, chain << 16 | ((step - 1) & 0xff) << 8};
      Compression hashes[lanes];
      HBSIGN_UNROLL
      for (unsigned s = 0; s < lanes; ++s) {
        const State value = values[s];
        hashes[s] = {after_identifier_,
                     {fixed_[0], (leaf_[s] | position) | part(value, 1), fixed_[2] | part(value, 2),
                      fixed_[3] | pick_bytes(value.cdgh, from_cdgh_[3])}};
      }
      interleave(hashes, 1);
      HBSIGN_UNROLL
      for (unsigned s = 0; s < lanes; ++s) values[s] = State::initial() + hashes[s].working;
    }
    to_lanes(ends, values);
  }

 private:
  // The bytes of `value` that fall in quad `q` of the block.
  HBSIGN_INLINE Quad part(State value, unsigned q) const {
    return pick_bytes(value.abef, from_abef_[q]) | pick_bytes(value.cdgh, from_cdgh_[q]);
  }

  unsigned last_digit_;
  State seed_;
  State after_identifier_ = State::initial();
  Quad fixed_[4];  // I and the padding.
  Quad from_abef_[4], from_cdgh_[4];
  Quad leaf_[lanes] = {};
};

// RFC 8391, Section 3.1.2, Algorithm 2, for n = 32. Every hash is of 32-byte fields, two to a
// block, and the last has the padding beside it.
class XmssChainEnds {
 public:
  explicit XmssChainEnds(const TreeView& tree)
      : public_seed_{State::read(tree.public_seed.data())},
        prf_{keyed(XmssFunction::prf, public_seed_)},
        keygen_{keyed(XmssFunction::prf_keygen, State::read(tree.secret_seed.data()))},
        tree_address_{tree.layer, static_cast<Word>(tree.address >> 32),
                      static_cast<Word>(tree.address), static_cast<Word>(AddressType::ots)} {
    prf_in_tree_.four_rounds(0, tree_address_);
    for (unsigned q = 0; q < 2; ++q) after_f_prefix_.four_rounds(q, Quad{});
    Word padding[16] = {0x80000000};
    padding[15] = Family::last_padding_word(128);
    Family::expand(keygen_padding_, padding);
  }

  void select_leaf(Quad leaves) {
    for (unsigned s = 0; s < lanes; ++s) leaf_[s] = Quad{leaves[s]};
  }

  void walk(Value<Family>& ends, unsigned chain) const {
    State values[lanes], keys[lanes], masks[lanes];
    derive(values, chain);
    for (unsigned j = 0; j < 15; ++j) {
      prf(keys, Quad{0, chain, j, 0});
      prf(masks, Quad{0, chain, j, 1});
      f(values, keys, masks);
    }
    to_lanes(ends, values);
  }

 private:
  // The second half of the last block of a 96-byte input.
  static constexpr Quad padding_{0x80000000}, length_{0, 0, 0, 8 * 96};

  // After the block toByte(function, 32) || key.
  [[gnu::noinline]] static State keyed(XmssFunction function, State key) {
    Compression hash[1] = {
        {State::initial(),
         {Quad{}, Quad{0, 0, 0, static_cast<Word>(function)}, key.abcd(), key.efgh()}}};
    interleave(hash);
    return State::initial() + hash[0].working;
  }

  // PRF_keygen(SK_SEED, PUB_SEED || ADRS) of SP 800-208, Section 6.2.
  [[gnu::noinline]] void derive(State (&out)[lanes], unsigned chain) const {
    Compression hashes[lanes];
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) {
      hashes[s] = {
          keygen_,
          {public_seed_.abcd(), public_seed_.efgh(), tree_address_, leaf_[s] | Quad{0, chain}}};
    }
    interleave(hashes);
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) out[s] = keygen_ + hashes[s].working;
    absorb_fixed(out, keygen_padding_);
  }

  // `position` is the second half of the address, but for the leaf.
  [[gnu::noinline]] void prf(State (&out)[lanes], Quad position) const {
    Compression hashes[lanes];
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) {
      hashes[s] = {prf_in_tree_, {tree_address_, leaf_[s] | position, padding_, length_}};
    }
    interleave(hashes, 1);
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) out[s] = prf_ + hashes[s].working;
  }

  [[gnu::noinline]] void f(State (&values)[lanes], const State (&keys)[lanes],
                           const State (&masks)[lanes]) const {
    Compression hashes[lanes];
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) {
      hashes[s] = {after_f_prefix_, {Quad{}, Quad{}, keys[s].abcd(), keys[s].efgh()}};
    }
    interleave(hashes, 2);
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) {
      const State masked = values[s] ^ masks[s];
      values[s] = State::initial() + hashes[s].working;
      hashes[s] = {values[s], {masked.abcd(), masked.efgh(), padding_, length_}};
    }
    interleave(hashes);
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) values[s] = values[s] + hashes[s].working;
  }

  State public_seed_;
  State prf_, keygen_;  // The chaining values after their first blocks.
  Quad tree_address_;   // The first half of every address.
  State prf_in_tree_ = prf_, after_f_prefix_ = State::initial();  // Working variables.
  Word keygen_padding_[Family::expanded_words];
  Quad leaf_[lanes] = {};
};

// As make_leaves() of ../lanes/routines_for.hpp.
template <class ChainEnds, class Leaf>
[[gnu::noinline]] void make_leaves(const TreeView& tree, std::uint32_t first, unsigned count,
                                   std::uint8_t* out) {
  const unsigned n = tree.ots.n;
  const Winternitz winternitz{n, tree.ots.digit_bits};
  ChainEnds chains{tree};
  for (unsigned done = 0; done < count; done += lanes) {
    const Quad index = Family::counting_from(first + done);
    Leaf leaf{tree, index};
    chains.select_leaf(index);
    Value<Family> value;
    for (unsigned i = 0; i < winternitz.chains; ++i) {
      chains.walk(value, i);
      leaf.add(value);
    }
    leaf.finish(value);
    Words<Family>::scatter(value, n, smaller(lanes, count - done),
                           [&](std::size_t lane) { return out + (done + lane) * n; });
  }
}

HBSIGN_CLEAR_REGISTERS inline void leaves(const TreeView& tree, std::uint32_t first, unsigned count,
                                          std::uint8_t* out) {
  if (tree.scheme == TreeKind::lms) {
    make_leaves<LmsChainEnds, LmsLeaf<Family>>(tree, first, count, out);
  } else if (tree.ots.n == 32) {
    make_leaves<XmssChainEnds, XmssLeaf<Family>>(tree, first, count, out);
  } else {
    kernels::make_leaves<Family, Xmss<Family>>(tree, first, count, out);
  }
  clear_upper_registers();
}

}  // namespace
}  // namespace hbsign::kernels::sha_ni

// The hashes of WOTS+ and XMSS (RFC 8391) across lanes: a scheme, as routines_for.hpp uses one.
#pragma once

#include "core/kernels/kernel.hpp"
#include "core/kernels/lanes/message.hpp"

namespace hbsign::kernels {
namespace {

// Section 5.1: each function hashes toByte(its number, prefix) || KEY || M.
enum class XmssFunction : std::uint8_t { f = 0, h = 1, prf = 3, prf_keygen = 4 };

// Section 2.5. The words after the type mean one thing in a chain and another in a tree.
enum class AddressType : std::uint8_t { ots = 0, l_tree = 1, hash_tree = 2 };
struct AddressWord {
  static constexpr unsigned layer = 0, tree_high = 1, tree_low = 2, type = 3, leaf = 4;
  static constexpr unsigned chain = 5, step = 6;
  static constexpr unsigned height = 5, index = 6;
  static constexpr unsigned key_and_mask = 7;
};

// SP 800-208, Section 5 shortens the prefix for n = 24.
HBSIGN_INLINE constexpr unsigned xmss_prefix_size(unsigned n) { return n == 24 ? 4 : n; }

// F and H, with their KEY and masked input in `count` values after the prefix.
template <class F>
class XmssHash {
 public:
  XmssHash(XmssFunction function, unsigned n, unsigned count)
      : n_{n}, prefix_{xmss_prefix_size(n)}, input_{prefix_ + count * n} {
    input_.put_number(prefix_ - 1, 1, F::all(static_cast<unsigned>(function)));
    input_.vary(prefix_, prefix_ + count * n);
  }

  HBSIGN_INLINE void put_key(const Value<F>& key) { input_.put(prefix_, key, n_); }

  // Clobbers `mask`.
  HBSIGN_INLINE void put_masked(unsigned slot, const Value<F>& value, Value<F>& mask) {
    HBSIGN_UNROLL
    for (unsigned i = 0; i < 8; ++i) mask.word[i] ^= value.word[i];
    input_.put(prefix_ + slot * n_, mask, n_);
  }

  HBSIGN_INLINE void digest(Value<F>& out) const { input_.digest(out); }

 private:
  unsigned n_;
  unsigned prefix_;
  Message<F> input_;
};

// PRF(PUB_SEED, ADRS), or PRF_keygen(SK_SEED, PUB_SEED || ADRS) of SP 800-208, Section 6.2.
template <class F>
class XmssPrf {
 public:
  [[gnu::noinline]] XmssPrf(XmssFunction function, const TreeView& tree, AddressType type)
      : address_{xmss_prefix_size(tree.ots.n) +
                 tree.ots.n * (function == XmssFunction::prf_keygen ? 2 : 1)},
        input_{address_ + address_size} {
    const unsigned n = tree.ots.n, prefix = xmss_prefix_size(n);
    input_.put_number(prefix - 1, 1, F::all(static_cast<unsigned>(function)));
    // A verifier has no secret seed, and derives nothing.
    if (function == XmssFunction::prf_keygen && !tree.secret_seed.empty()) {
      input_.put_bytes(prefix, tree.secret_seed.data(), n);
    }
    input_.put_bytes(address_ - n, tree.public_seed.data(), n);
    set(AddressWord::layer, F::all(tree.layer));
    set(AddressWord::tree_high, F::all(static_cast<std::uint32_t>(tree.address >> 32)));
    set(AddressWord::tree_low, F::all(static_cast<std::uint32_t>(tree.address)));
    set(AddressWord::type, F::all(static_cast<unsigned>(type)));
  }

  [[gnu::noinline]] void set(unsigned word, typename F::V number) {
    input_.put_number(address_ + 4 * word, 4, number);
  }

  // Until the next call, only `word` of the address and those after it change.
  void vary_from(unsigned word) { input_.vary(address_ + 4 * word, address_ + address_size); }

  HBSIGN_INLINE void digest(Value<F>& out, unsigned key_and_mask) {
    input_.put_number(address_ + address_size - 1, 1, F::all(key_and_mask));
    input_.digest(out);
  }

 private:
  static constexpr unsigned address_size = 32;

  unsigned address_;  // Its offset in the input.
  Message<F> input_;
};

template <class F>
class XmssChains {
 public:
  using V = typename F::V;

  explicit XmssChains(const TreeView& tree)
      : keygen_{XmssFunction::prf_keygen, tree, AddressType::ots},
        prf_{XmssFunction::prf, tree, AddressType::ots},
        f_{XmssFunction::f, tree.ots.n, 2},
        has_secret_{!tree.secret_seed.empty()} {}

  void select_leaf(V leaf) {
    prf_.set(AddressWord::leaf, leaf);
    if (!has_secret_) return;
    keygen_.set(AddressWord::leaf, leaf);
    keygen_.vary_from(AddressWord::chain);
  }

  void select_chain(V chain) {
    keygen_.set(AddressWord::chain, chain);
    prf_.set(AddressWord::chain, chain);
    prf_.vary_from(AddressWord::step);
  }

  void derive(Value<F>& value) { keygen_.digest(value, 0); }

  // Section 3.1.2, Algorithm 2.
  [[gnu::noinline]] void step(Value<F>& value, unsigned j) {
    Value<F> key, mask;
    prf_.set(AddressWord::step, F::all(j));
    prf_.digest(key, 0);
    prf_.digest(mask, 1);
    f_.put_key(key);
    f_.put_masked(1, value, mask);
    f_.digest(value);
  }

 private:
  XmssPrf<F> keygen_;
  XmssPrf<F> prf_;
  XmssHash<F> f_;
  bool has_secret_;
};

// RAND_HASH of Section 4.1.4, Algorithm 7, within one L-tree or the main tree.
template <class F>
class RandHash {
 public:
  using V = typename F::V;

  RandHash(const TreeView& tree, AddressType type, V leaf)
      : prf_{XmssFunction::prf, tree, type}, h_{XmssFunction::h, tree.ots.n, 3} {
    prf_.set(AddressWord::leaf, leaf);
    prf_.vary_from(AddressWord::height);
  }

  // The address has the height of the children and the index of the parent. `out` may be a child.
  [[gnu::noinline]] void join(Value<F>& out, const Value<F>& left, const Value<F>& right,
                              unsigned child_height, V index) {
    Value<F> random;
    prf_.set(AddressWord::height, F::all(child_height));
    prf_.set(AddressWord::index, index);
    prf_.digest(random, 0);
    h_.put_key(random);
    for (unsigned slot = 1; slot <= 2; ++slot) {
      prf_.digest(random, slot);
      h_.put_masked(slot, slot == 1 ? left : right, random);
    }
    h_.digest(out);
  }

 private:
  XmssPrf<F> prf_;
  XmssHash<F> h_;
};

// ltree of Section 4.1.5, Algorithm 8, built as the chain ends come. Bit h of their count says
// that a complete subtree of height h waits for its right sibling.
template <class F>
class XmssLeaf {
 public:
  XmssLeaf(const TreeView& tree, typename F::V leaf) : hash_{tree, AddressType::l_tree, leaf} {}

  void add(Value<F> node) {
    unsigned height = 0;
    for (; (count_ >> height & 1) != 0; ++height) join(node, height);
    waiting_[height] = node;
    ++count_;
  }

  // The odd node at the end of a row is lifted unchanged until it meets a left sibling.
  void finish(Value<F>& node) {
    auto height = static_cast<unsigned>(__builtin_ctz(count_));
    node = waiting_[height];
    while ((count_ >> ++height) != 0) {
      if ((count_ >> height & 1) != 0) join(node, height);
    }
  }

 private:
  void join(Value<F>& node, unsigned height) {
    hash_.join(node, waiting_[height], node, height, F::all(count_ >> (height + 1)));
  }

  RandHash<F> hash_;
  Value<F> waiting_[8];  // There are at most 131 chains.
  unsigned count_ = 0;
};

template <class F>
class XmssParents {
 public:
  XmssParents(const TreeView& tree, unsigned height)
      : hash_{tree, AddressType::hash_tree, F::all(0)}, height_{height} {}

  void join(Value<F>& out, const Value<F>& left, const Value<F>& right, typename F::V index) {
    hash_.join(out, left, right, height_ - 1, index);
  }

 private:
  RandHash<F> hash_;
  unsigned height_;
};

template <class F>
struct Xmss {
  using Chains = XmssChains<F>;
  using Leaf = XmssLeaf<F>;
  using Parents = XmssParents<F>;
};

}  // namespace
}  // namespace hbsign::kernels

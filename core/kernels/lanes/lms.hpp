// The hashes of LM-OTS and LMS (RFC 8554) across lanes: a scheme, as routines_for.hpp uses one.
#pragma once

#include "core/kernels/kernel.hpp"
#include "core/kernels/lanes/message.hpp"

namespace hbsign::kernels {
namespace {

// Every input starts I || u32str(q or r) || u16str(i or a domain separator).
struct LmsLayout {
  static constexpr unsigned identifier_size = 16;
  static constexpr unsigned number = 16, tag = 20, body = 22;
  static constexpr unsigned step = 22, chain_value = 23;  // In a chain.
  static constexpr unsigned d_pblc = 0x8080, d_leaf = 0x8282, d_intr = 0x8383;
};

template <class F>
class LmsChains {
 public:
  using V = typename F::V;

  explicit LmsChains(const TreeView& tree)
      : tree_{tree}, n_{tree.ots.n}, input_{L::chain_value + n_} {
    input_.put_bytes(0, tree.public_seed.data(), L::identifier_size);
  }

  void select_leaf(V q) {
    input_.put_number(L::number, 4, q);
    input_.vary(L::tag, L::chain_value + n_);
  }

  void select_chain(V i) { input_.put_number(L::tag, 2, i); }

  // x_q[i] of Appendix A, which has the layout of a step numbered 0xff.
  void derive(Value<F>& value) {
    input_.put_number(L::step, 1, F::all(0xff));
    input_.put_bytes(L::chain_value, tree_.secret_seed.data(), n_);
    input_.digest(value);
  }

  // Section 4.3, Algorithm 1, step 4.
  HBSIGN_INLINE void step(Value<F>& value, unsigned j) {
    input_.put_number(L::step, 1, F::all(j));
    input_.put(L::chain_value, value, n_);
    input_.digest(value);
  }

 private:
  using L = LmsLayout;

  const TreeView& tree_;
  unsigned n_;
  Message<F> input_;
};

// Turns the ends of the chains into a leaf: K of Algorithm 1, then T[r] of Section 5.3.
template <class F>
class LmsLeaf {
 public:
  using V = typename F::V;

  LmsLeaf(const TreeView& tree, V q) : q_{q}, tree_{tree}, key_{L::body} {
    start(key_, q, L::d_pblc);
  }

  void add(const Value<F>& chain_end) { key_.append(chain_end, tree_.ots.n); }

  void finish(Value<F>& leaf) {
    key_.finish(leaf);
    Stream<F> node{L::body};
    start(node, q_ + (1U << tree_.height), L::d_leaf);
    node.append(leaf, tree_.ots.n);
    node.finish(leaf);
  }

 private:
  using L = LmsLayout;

  void start(Stream<F>& stream, V number, unsigned separator) const {
    Words<F>::put_bytes(stream.words(), 0, tree_.public_seed.data(), L::identifier_size);
    Words<F>::put_number(stream.words(), L::number, 4, number);
    Words<F>::put_number(stream.words(), L::tag, 2, F::all(separator));
  }

  V q_;
  const TreeView& tree_;
  Stream<F> key_;
};

template <class F>
class LmsParents {
 public:
  // Section 5.3 numbers nodes downwards from the root, which is 1; heights count upwards.
  LmsParents(const TreeView& tree, unsigned height)
      : n_{tree.ots.n}, row_start_{1U << (tree.height - height)}, input_{L::body + 2 * n_} {
    input_.put_bytes(0, tree.public_seed.data(), L::identifier_size);
    input_.put_number(L::tag, 2, F::all(L::d_intr));
    input_.vary(L::number, L::body + 2 * n_);
  }

  void join(Value<F>& out, const Value<F>& left, const Value<F>& right, typename F::V index) {
    input_.put_number(L::number, 4, index + row_start_);
    input_.put(L::body, left, n_);
    input_.put(L::body + n_, right, n_);
    input_.digest(out);
  }

 private:
  using L = LmsLayout;

  unsigned n_;
  unsigned row_start_;
  Message<F> input_;
};

template <class F>
struct Lms {
  using Chains = LmsChains<F>;
  using Leaf = LmsLeaf<F>;
  using Parents = LmsParents<F>;
};

}  // namespace
}  // namespace hbsign::kernels

// The loops that LMS and XMSS share, and the routines that they make of a hash family.
//
// A scheme supplies three classes: Chains (select_leaf, select_chain, derive, step), Leaf (add each
// chain's end, finish) and Parents (join). Spare lanes compute values that nobody reads.
#pragma once

#include "core/kernels/lanes/keccak.hpp"
#include "core/kernels/lanes/lms.hpp"
#include "core/kernels/lanes/search.hpp"
#include "core/kernels/lanes/sha2.hpp"
#include "core/kernels/lanes/xmss.hpp"
#include "core/kernels/routines.hpp"

// Secrets must not outlive a call in registers, from which a signal would copy them to the stack.
#if __has_attribute(zero_call_used_regs)
#define HBSIGN_CLEAR_REGISTERS __attribute__((zero_call_used_regs("all")))
#else
#define HBSIGN_CLEAR_REGISTERS
#endif

namespace hbsign::kernels {
namespace {

// GCC 12 forgets these. The statement also prevents a tail call, which would skip the clearing.
HBSIGN_INLINE void clear_upper_registers() {
#if defined(__AVX512F__)
  asm volatile(
      ".irp r, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
      "vpxord %xmm\\r, %xmm\\r, %xmm\\r\n"
      ".endr");
#else
  asm volatile("");
#endif
}

// A leaf in each lane.
template <class F, class S>
[[gnu::noinline]] void make_leaves(const TreeView& tree, std::uint32_t first, unsigned count,
                                   std::uint8_t* out) {
  const unsigned n = tree.ots.n;
  const Winternitz winternitz{n, tree.ots.digit_bits};
  typename S::Chains chains{tree};
  for (unsigned done = 0; done < count; done += F::lanes) {
    const auto index = F::counting_from(first + done);
    typename S::Leaf leaf{tree, index};
    chains.select_leaf(index);
    Value<F> value;
    for (unsigned i = 0; i < winternitz.chains; ++i) {
      chains.select_chain(F::all(i));
      chains.derive(value);
      for (unsigned j = 0; j < winternitz.last_digit; ++j) chains.step(value, j);
      leaf.add(value);
    }
    leaf.finish(value);
    Words<F>::scatter(value, n, smaller(F::lanes, count - done),
                      [&](std::size_t lane) { return out + (done + lane) * n; });
  }
}

// A parent in each lane.
template <class F, class S>
[[gnu::noinline]] void make_parents(const TreeView& tree, unsigned height, std::uint32_t first,
                                    unsigned count, const std::uint8_t* children,
                                    std::uint8_t* out) {
  const unsigned n = tree.ots.n;
  typename S::Parents parents{tree, height};
  for (unsigned done = 0; done < count; done += F::lanes) {
    const unsigned used = smaller(F::lanes, count - done);
    Value<F> pair[2];
    for (unsigned side = 0; side < 2; ++side) {
      Words<F>::gather(pair[side], n, used,
                       [&](std::size_t lane) { return children + (2 * (done + lane) + side) * n; });
    }
    parents.join(pair[0], pair[0], pair[1], F::counting_from(first + done));
    Words<F>::scatter(pair[0], n, used, [&](std::size_t lane) { return out + (done + lane) * n; });
  }
}

// A chain in each lane. All take the same steps, and each keeps only those that are its own.
// The digits are public, so it is safe that they decide how long this takes.
template <class F, class S>
[[gnu::noinline]] void walk_chains(const TreeView& tree, const ChainWalk& walk) {
  const unsigned n = tree.ots.n;
  const bool signing = !tree.secret_seed.empty();
  typename S::Chains chains{tree};
  chains.select_leaf(F::all(walk.leaf));
  for (unsigned done = 0; done < walk.count; done += F::lanes) {
    const unsigned used = smaller(F::lanes, walk.count - done);
    const std::uint16_t* order = walk.order + done;
    const auto place = [&](unsigned lane) { return walk.values + std::size_t{order[lane]} * n; };
    typename F::Word numbers[F::lanes] = {}, digits[F::lanes] = {};
    for (unsigned lane = 0; lane < used; ++lane) {
      numbers[lane] = order[lane];
      digits[lane] = walk.digits[order[lane]];
    }
    chains.select_chain(F::load(numbers));
    Value<F> value;
    if (signing) {
      chains.derive(value);
    } else {
      Words<F>::gather(value, n, used, place);
    }
    // `order` has the longest walk first.
    const unsigned longest = walk.digits[order[0]];
    const unsigned end = signing ? longest : (1U << tree.ots.digit_bits) - 1;
    for (unsigned j = signing ? 0 : longest; j < end; ++j) {
      Value<F> next = value;
      chains.step(next, j);
      const auto keep = signing ? F::all(j) < F::load(digits) : F::all(j) >= F::load(digits);
      HBSIGN_UNROLL
      for (unsigned i = 0; i < 8; ++i) value.word[i] = keep ? next.word[i] : value.word[i];
    }
    Words<F>::scatter(value, n, used, place);
  }
}

// LMS has sets for SHA-256 and SHAKE256 only; the front never asks another family for it.
template <class F, bool WithLms>
struct EntryPoints {
  // Calls `work` with an object that stands for the scheme of `tree`.
  template <class Work>
  static HBSIGN_INLINE void with_scheme(const TreeView& tree, Work work) {
    if constexpr (WithLms) {
      if (tree.scheme == TreeKind::lms) return work(Lms<F>{});
    }
    work(Xmss<F>{});
  }

  // Out of line, or its registers would not be cleared.
  [[gnu::noinline]] HBSIGN_CLEAR_REGISTERS static void leaves(const TreeView& tree,
                                                              std::uint32_t first, unsigned count,
                                                              std::uint8_t* out) {
    with_scheme(tree, [&]<class S>(S) { make_leaves<F, S>(tree, first, count, out); });
    clear_upper_registers();
  }

  static void parents(const TreeView& tree, unsigned height, std::uint32_t first, unsigned count,
                      const std::uint8_t* children, std::uint8_t* out) {
    with_scheme(tree,
                [&]<class S>(S) { make_parents<F, S>(tree, height, first, count, children, out); });
  }

  HBSIGN_CLEAR_REGISTERS static void walk(const TreeView& tree, const ChainWalk& chains) {
    with_scheme(tree, [&]<class S>(S) { walk_chains<F, S>(tree, chains); });
    clear_upper_registers();
  }
};

template <class F, bool WithLms = true>
constexpr Routines routines_for() {
  using Entry = EntryPoints<F, WithLms>;
  return {Entry::leaves, Entry::parents, Entry::walk, search_run<F>};
}

// The last leaves go to the narrow routine if they fit its lanes.
template <unsigned NarrowLanes, auto narrow, unsigned WideLanes, auto wide>
void share_leaves(const TreeView& tree, std::uint32_t first, unsigned count, std::uint8_t* out) {
  const unsigned last = count % WideLanes <= NarrowLanes ? count % WideLanes : 0;
  const unsigned most = count - last;
  if (most != 0) wide(tree, first, most, out);
  if (last != 0) narrow(tree, first + most, last, out + std::size_t{most} * tree.ots.n);
}

// Leaves and searches in the streams of `Wide`. All else is too short to fill them.
template <class F, class Wide, bool WithLms = true>
constexpr Routines interleaved_routines_for() {
  Routines routines = routines_for<F, WithLms>();
  routines.leaves = share_leaves<F::lanes, EntryPoints<F, WithLms>::leaves, Wide::lanes,
                                 EntryPoints<Wide, WithLms>::leaves>;
  routines.search = search_run<Wide>;
  return routines;
}

// Every hash in vectors of `Size` bytes.
template <std::size_t Size>
constexpr RoutineSet routine_set_for() {
  return {routines_for<Sha256Lanes<Size>>(), routines_for<Sha512Lanes<Size>, false>(),
          routines_for<Shake128Lanes<Size>, false>(), routines_for<Shake256Lanes<Size>>(),
          keccak_permute<std::uint64_t>};
}

// The same, with SHA-2 in several streams. A round of Keccak has work enough for every unit, and
// its 25 words leave no registers for a second state.
template <std::size_t Size, unsigned Streams>
constexpr RoutineSet interleaved_routine_set_for() {
  RoutineSet set = routine_set_for<Size>();
  set.sha256 = interleaved_routines_for<Sha256Lanes<Size>, Sha256Lanes<Size, Streams>>();
  set.sha512 = interleaved_routines_for<Sha512Lanes<Size>, Sha512Lanes<Size, Streams>, false>();
  return set;
}

}  // namespace
}  // namespace hbsign::kernels

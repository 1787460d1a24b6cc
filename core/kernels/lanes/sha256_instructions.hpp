// SHA-256 on a CPU's own SHA-2 instructions: a hash family, as sha2.hpp describes one.
//
// Those instructions want four words of one hash in a register, where the schemes keep one word
// of four hashes. So blocks and states are transposed on the way in and out.
#pragma once

#include "core/kernels/lanes/sha2.hpp"

namespace hbsign::kernels {
namespace {

using Quad = VectorOf<std::uint32_t, 16>::type;

// Writes the transpose of the matrix with rows a to d.
HBSIGN_INLINE void transpose(Quad* out, Quad a, Quad b, Quad c, Quad d) {
  const Quad ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Quad ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Quad cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Quad cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  out[0] = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
  out[1] = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
  out[2] = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
  out[3] = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

// `Cpu` gives `layout`, the places of the working variables in its two registers;
// four_rounds(first, second, K + W); and next_words() from the last sixteen.
template <class Cpu>
struct Sha256Instructions : Sha256Lanes<16> {
  // The two registers of each lane.
  struct Working {
    Quad half[2][4];
  };

  struct Shortcuts {
    unsigned first_quad = 0;  // Rounds come in fours here; those before it leave `working`.
    Working working;
  };

  static void prepare(Shortcuts& known, const V* state, const V* block, unsigned first,
                      unsigned /*last*/) {
    known.first_quad = first / 4;
    V working[8];
    std::memcpy(working, state, sizeof working);
    for (unsigned t = 0; t < 4 * known.first_quad; ++t) {
      Functions::round(working, t, block[t] + constants.round[t]);
    }
    V named[8];  // Functions::round() moves the names instead of the values.
    for (unsigned i = 0; i < 8; ++i) named[i] = working[(i - 4 * known.first_quad) % 8];
    known.working = split(named);
  }

  [[gnu::noinline]] static void compress(V* out, const V* state, const V* block,
                                         const Shortcuts& known) {
    const unsigned first_quad = known.first_quad;
    Working v = first_quad == 0 ? split(state) : known.working;
    Quad words[4][4];
    HBSIGN_UNROLL
    for (unsigned q = 0; q < 4; ++q) {
      transpose(words[q], block[4 * q], block[4 * q + 1], block[4 * q + 2], block[4 * q + 3]);
    }
    HBSIGN_UNROLL
    for (unsigned q = 0; q < 16; ++q) {
      if (q < 3 && q < first_quad) continue;
      HBSIGN_UNROLL
      for (unsigned lane = 0; lane < 4; ++lane) {
        Quad& w = words[q % 4][lane];
        if (q >= 4) {
          w = Cpu::next_words(w, words[(q + 1) % 4][lane], words[(q + 2) % 4][lane],
                              words[(q + 3) % 4][lane]);
        }
        Cpu::four_rounds(v.half[0][lane], v.half[1][lane], w + load(constants.round + 4 * q));
      }
    }
    add(out, state, v);
  }

  template <unsigned Count>
  [[gnu::noinline]] static void compress_fixed(V* states, const Word* expanded) {
    for (V* state = states; state != states + 8 * Count; state += 8) {
      Working v = split(state);
      for (unsigned t = 0; t < rounds; t += 4) {
        HBSIGN_UNROLL
        for (unsigned lane = 0; lane < 4; ++lane) {
          Cpu::four_rounds(v.half[0][lane], v.half[1][lane], load(expanded + t));
        }
      }
      add(state, state, v);
    }
  }

 private:
  static HBSIGN_INLINE Working split(const V* state) {
    Working v;
    HBSIGN_UNROLL
    for (unsigned h = 0; h < 2; ++h) {
      const unsigned* at = Cpu::layout[h];
      transpose(v.half[h], state[at[0]], state[at[1]], state[at[2]], state[at[3]]);
    }
    return v;
  }

  static HBSIGN_INLINE void add(V* out, const V* state, const Working& v) {
    HBSIGN_UNROLL
    for (unsigned h = 0; h < 2; ++h) {
      Quad words[4];
      transpose(words, v.half[h][0], v.half[h][1], v.half[h][2], v.half[h][3]);
      HBSIGN_UNROLL
      for (unsigned i = 0; i < 4; ++i) out[Cpu::layout[h][i]] = state[Cpu::layout[h][i]] + words[i];
    }
  }
};

}  // namespace
}  // namespace hbsign::kernels

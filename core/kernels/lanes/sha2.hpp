// SHA-256 and SHA-512 across lanes.
//
// This is a hash family, as are those of keccak.hpp and sha256_instructions.hpp. The schemes ask
// no more of one than Lanes, its sizes, start and padding, and two ways to take a block:
//   - prepare() once and compress() often, for a block in which only some words change;
//   - expand() once and compress_fixed() often, for one that never changes, even between lanes.
#pragma once

#include "core/kernels/lanes/interleaved.hpp"
#include "core/kernels/lanes/sha2_functions.hpp"

// GCC would reorder the sums of a round, and lengthen its critical path.
#if defined(__clang__)
#define HBSIGN_SUMS_IN_ORDER
#else
#define HBSIGN_SUMS_IN_ORDER __attribute__((optimize("no-tree-reassoc")))
#endif

namespace hbsign::kernels {
namespace {

template <class W, std::size_t Size, unsigned Streams>
struct Sha2 : Lanes<W, Size, Streams> {
  using Word = W;
  using V = typename Lanes<W, Size, Streams>::V;
  using Functions = Sha2Functions<Word, V>;

  static constexpr bool big_endian = true;
  static constexpr unsigned block_words = 16;
  static constexpr unsigned state_words = 8;
  static constexpr unsigned rounds = sizeof(Word) == 4 ? 64 : 80;
  static constexpr unsigned expanded_words = rounds;
  static constexpr Sha2Constants<Word> constants = sha2_constants<Word>();

  // FIPS 180-4, Section 5.1: this byte follows the message, and the length ends the last block.
  static constexpr std::uint8_t first_padding_byte = 0x80;
  static constexpr unsigned least_padding = 1 + 2 * sizeof(Word);
  static Word last_padding_word(std::uint64_t size) { return static_cast<Word>(8 * size); }

  static Word initial(unsigned i) { return constants.initial[i]; }

  // The work that the unchanging words of a block let us do once.
  struct Shortcuts {
    unsigned first_round = 0;     // Those before it read only unchanging words,
    V working[8];                 // and leave this.
    std::uint32_t varying = ~0U;  // Bit t says that W[t] changes.
    V sigma0[16], sigma1[16];     // The terms of W[16] to W[31], where their argument does not.
  };

  // From now on only words `first` to `last` of `block` change. `state` counts if first > 0.
  [[gnu::noinline]] static void prepare(Shortcuts& known, const V* state, const V* block,
                                        unsigned first, unsigned last) {
    known.first_round = first;
    for (unsigned i = 0; i < 8; ++i) known.working[i] = state[i];
    for (unsigned t = 0; t < first; ++t) {
      Functions::round(known.working, t, block[t] + constants.round[t]);
    }
    V w[32];
    for (unsigned t = 0; t < 16; ++t) w[t] = block[t];
    known.varying = (2U << last) - (1U << first);
    for (unsigned t = 16; t < 32; ++t) {
      known.sigma0[t - 16] = Functions::sigma0(w[t - 15]);
      known.sigma1[t - 16] = Functions::sigma1(w[t - 2]);
      w[t] = w[t - 16] + known.sigma0[t - 16] + w[t - 7] + known.sigma1[t - 16];
      const std::uint32_t inputs = 1U << (t - 16) | 1U << (t - 15) | 1U << (t - 7) | 1U << (t - 2);
      if ((known.varying & inputs) != 0) known.varying |= 1U << t;
    }
  }

  // One routine serves every layout: its branches go the same way for as long as `known` lasts,
  // and cost scalar slots only, while the vector units are the bottleneck. `out` may be `state`.
  [[gnu::noinline]] HBSIGN_SUMS_IN_ORDER static void compress(V* out, const V* state,
                                                              const V* block,
                                                              const Shortcuts& known) {
    const unsigned first_round = known.first_round;
    std::uint32_t varying = known.varying;
    const V* start = first_round == 0 ? state : known.working;
    V v[8], w[16];
    HBSIGN_UNROLL
    for (unsigned i = 0; i < 8; ++i) v[i] = start[i];
    HBSIGN_UNROLL
    for (unsigned t = 0; t < 16; ++t) {
      w[t] = block[t];
      if (usually(t >= first_round)) Functions::round(v, t, w[t] + constants.round[t]);
    }
    const Word* k = constants.round + 16;
    // Several streams keep to one loop, since more code would not stay in the instruction cache.
    if constexpr (Streams == 1) {
      sixteen_rounds(v, w, k, known, varying);
      k += 16;
      varying = ~0U;
    }
    for (; k != constants.round + rounds; k += 16, varying = ~0U) {
      sixteen_rounds(v, w, k, known, varying);
    }
    HBSIGN_UNROLL
    for (unsigned i = 0; i < 8; ++i) out[i] = state[i] + v[i];
  }

  // K[t] + W[t] for every round.
  static void expand(Word* expanded, const Word* block) {
    Word w[16];
    std::memcpy(w, block, sizeof w);
    for (unsigned t = 0; t < rounds; ++t) {
      if (t >= 16) w[t % 16] = Sha2Functions<Word, Word>::next_word(w, t);
      expanded[t] = w[t % 16] + constants.round[t];
    }
  }

  // For `Count` states in a row. With no schedule to compute, the rounds of one state are too
  // serial to keep the vector units busy.
  template <unsigned Count>
  [[gnu::noinline]] HBSIGN_SUMS_IN_ORDER static void compress_fixed(V* states,
                                                                    const Word* expanded) {
    V v[8 * Count];
    HBSIGN_UNROLL
    for (unsigned i = 0; i < 8 * Count; ++i) v[i] = states[i];
    for (const Word* next = expanded; next != expanded + rounds; next += 8) {
      HBSIGN_UNROLL
      for (unsigned t = 0; t < 8; ++t) {
        HBSIGN_UNROLL
        for (unsigned s = 0; s < Count; ++s) Functions::round(v + 8 * s, t, Sha2::all(next[t]));
      }
    }
    HBSIGN_UNROLL
    for (unsigned i = 0; i < 8 * Count; ++i) states[i] += v[i];
  }

 private:
  // With their words of the schedule. `varying` is that of `known` in rounds 16 to 31, and all ones
  // after them.
  static HBSIGN_INLINE void sixteen_rounds(V* v, V* w, const Word* k, const Shortcuts& known,
                                           std::uint32_t varying) {
    HBSIGN_UNROLL
    for (unsigned t = 0; t < 16; ++t) {
      w[t] +=
          usually(varying >> (t + 1) & 1) ? Functions::sigma0(w[(t + 1) % 16]) : known.sigma0[t];
      w[t] += w[(t + 9) % 16];
      w[t] +=
          usually(varying >> (t + 14) & 1) ? Functions::sigma1(w[(t + 14) % 16]) : known.sigma1[t];
      Functions::round(v, t, w[t] + k[t]);
    }
  }
};

template <std::size_t Size, unsigned Streams = 1>
using Sha256Lanes = Sha2<std::uint32_t, Size, Streams>;

template <std::size_t Size, unsigned Streams = 1>
using Sha512Lanes = Sha2<std::uint64_t, Size, Streams>;

}  // namespace
}  // namespace hbsign::kernels

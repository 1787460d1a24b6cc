// SHAKE128 and SHAKE256 across lanes (FIPS 202): a hash family, as sha2.hpp describes one.
// What FIPS 202 calls a lane is a word here, and word x + 5y of a state is its A[x, y].
#pragma once

#include "core/kernels/lanes/vector.hpp"

namespace hbsign::kernels {
namespace {

struct KeccakConstants {
  std::uint64_t iota[24];
  unsigned rho[25];
};

constexpr KeccakConstants keccak_constants = [] {
  KeccakConstants constants{};
  unsigned lfsr = 1;  // Algorithms 5 and 6.
  for (std::uint64_t& word : constants.iota) {
    for (unsigned j = 0; j < 7; ++j) {
      word |= std::uint64_t{lfsr & 1} << ((1U << j) - 1);
      lfsr = (lfsr << 1) ^ ((lfsr >> 7) * 0x171);
    }
  }
  for (unsigned t = 0, x = 1, y = 0; t < 24; ++t) {  // Algorithm 2.
    constants.rho[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
    const unsigned next_y = (2 * x + 3 * y) % 5;
    x = y;
    y = next_y;
  }
  return constants;
}();

// Rnd of Section 3.3, one output row at a time so that few words are live at once.
template <class V>
HBSIGN_INLINE void keccak_round(V* out, const V* in, std::uint64_t iota) {
  V parity[5], theta[5];
  HBSIGN_UNROLL
  for (unsigned x = 0; x < 5; ++x)
    parity[x] = in[x] ^ in[x + 5] ^ in[x + 10] ^ in[x + 15] ^ in[x + 20];
  HBSIGN_UNROLL
  for (unsigned x = 0; x < 5; ++x) {
    theta[x] = parity[(x + 4) % 5] ^ rotate_right<std::uint64_t>(parity[(x + 1) % 5], 63);
  }
  HBSIGN_UNROLL
  for (unsigned y = 0; y < 5; ++y) {
    V row[5];
    HBSIGN_UNROLL
    for (unsigned x = 0; x < 5; ++x) {
      const unsigned source = (x + 3 * y) % 5 + 5 * x;  // The step mapping pi.
      row[x] = in[source] ^ theta[source % 5];
      if (source != 0)
        row[x] = rotate_right<std::uint64_t>(row[x], 64 - keccak_constants.rho[source]);
    }
    HBSIGN_UNROLL
    for (unsigned x = 0; x < 5; ++x)
      out[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
  }
  out[0] ^= iota;
}

// Keccak-f[1600].
template <class V>
[[gnu::noinline]] void keccak_permute(V* state) {
  V even[25], odd[25];
  HBSIGN_UNROLL
  for (unsigned i = 0; i < 25; ++i) even[i] = state[i];
  for (unsigned round = 0; round < 24; round += 2) {
    keccak_round(odd, even, keccak_constants.iota[round]);
    keccak_round(even, odd, keccak_constants.iota[round + 1]);
  }
  HBSIGN_UNROLL
  for (unsigned i = 0; i < 25; ++i) state[i] = even[i];
}

template <unsigned Rate, std::size_t Size>
struct Shake : Lanes<std::uint64_t, Size> {
  using Word = std::uint64_t;
  using V = typename Lanes<Word, Size>::V;

  static constexpr bool big_endian = false;
  static constexpr unsigned block_words = Rate / 8;
  static constexpr unsigned state_words = 25;
  static constexpr unsigned expanded_words = block_words;

  // Appendix B.2. Both may fall in one byte.
  static constexpr std::uint8_t first_padding_byte = 0x1f;
  static constexpr unsigned least_padding = 1;
  static Word last_padding_word(std::uint64_t /*size*/) { return Word{1} << 63; }

  static Word initial(unsigned /*i*/) { return 0; }

  // The first round mixes every word with every other, so nothing is worth keeping.
  struct Shortcuts {};
  static void prepare(Shortcuts&, const V*, const V*, unsigned, unsigned) {}

  static void compress(V* out, const V* state, const V* block, const Shortcuts& /*known*/) {
    HBSIGN_UNROLL
    for (unsigned i = 0; i < 25; ++i) out[i] = i < block_words ? state[i] ^ block[i] : state[i];
    keccak_permute(out);
  }

  static void expand(Word* expanded, const Word* block) { std::memcpy(expanded, block, Rate); }

  template <unsigned Count>
  static void compress_fixed(V* states, const Word* expanded) {
    for (V* state = states; state != states + 25 * Count; state += 25) {
      for (unsigned i = 0; i < block_words; ++i) state[i] ^= expanded[i];
      keccak_permute(state);
    }
  }
};

template <std::size_t Size>
using Shake128Lanes = Shake<168, Size>;

template <std::size_t Size>
using Shake256Lanes = Shake<136, Size>;

}  // namespace
}  // namespace hbsign::kernels

// SHA-256 in the registers' own layout, from which the loops in this folder never transpose.
//
// Two rounds take four cycles, but a core can start two more every cycle or two. So the loops
// interleave several compressions, and are then bound by the instructions of the schedule.
#pragma once

#include "core/kernels/lanes/words.hpp"
#include "core/kernels/sha_ni/instructions.hpp"

namespace hbsign::kernels::sha_ni {
namespace {

using Family = Sha256Instructions<ShaNi>;
using Word = Family::Word;
constexpr unsigned lanes = Family::lanes;
constexpr unsigned block_size = 64;

// Byte i of the result is byte places[i] of `from`, or zero if that is `nowhere`.
constexpr std::uint8_t nowhere = 0x80;
HBSIGN_INLINE Quad pick_bytes(Quad from, Quad places) {
  return Quad(_mm_shuffle_epi8(__m128i(from), __m128i(places)));
}

// Between four big-endian words in memory and their values.
HBSIGN_INLINE Quad swap_bytes(Quad words) {
  return pick_bytes(words, Quad{0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f});
}

// Words 4q to 4q + 3 of `bytes`.
HBSIGN_INLINE Quad read_quad(const std::uint8_t* bytes, std::size_t q) {
  Quad words;
  std::memcpy(&words, bytes + q * sizeof words, sizeof words);
  return swap_bytes(words);
}

// K[4q] to K[4q + 3].
HBSIGN_INLINE Quad round_constants(std::size_t q) {
  return Family::load(Family::constants.round + 4 * q);
}

// Makes quad `q` of a schedule, in a window of four in which it replaces quad q - 4.
HBSIGN_INLINE Quad next_quad(Quad* w, unsigned q) {
  return w[q % 4] = ShaNi::next_words(w[q % 4], w[(q + 1) % 4], w[(q + 2) % 4], w[(q + 3) % 4]);
}

// The working variables, a chaining value or a digest, as ShaNi::layout places their words.
struct State {
  Quad abef, cdgh;

  static HBSIGN_INLINE State of(Quad abcd, Quad efgh) {
    return {__builtin_shufflevector(efgh, abcd, 1, 0, 5, 4),
            __builtin_shufflevector(efgh, abcd, 3, 2, 7, 6)};
  }
  static HBSIGN_INLINE State initial() {
    return of(Family::load(Family::constants.initial), Family::load(Family::constants.initial + 4));
  }
  static HBSIGN_INLINE State read(const std::uint8_t* bytes) {
    return of(read_quad(bytes, 0), read_quad(bytes, 1));
  }

  HBSIGN_INLINE Quad abcd() const { return __builtin_shufflevector(abef, cdgh, 3, 2, 7, 6); }
  HBSIGN_INLINE Quad efgh() const { return __builtin_shufflevector(abef, cdgh, 1, 0, 5, 4); }

  HBSIGN_INLINE void write(std::uint8_t* bytes) const {
    const Quad words[2] = {swap_bytes(abcd()), swap_bytes(efgh())};
    std::memcpy(bytes, words, sizeof words);
  }

  // Rounds 4q to 4q + 3, given their words of the schedule.
  HBSIGN_INLINE void four_rounds(std::size_t q, Quad words) {
    ShaNi::four_rounds(abef, cdgh, words + round_constants(q));
  }

  // Rounds t and t + 1 of a block expanded into K[t] + W[t].
  HBSIGN_INLINE void two_rounds(unsigned t, const Word* expanded) {
    *this = {ShaNi::two_rounds(abef, cdgh, Quad(_mm_loadu_si64(expanded + t))), abef};
  }

  HBSIGN_INLINE State operator+(State other) const {
    return {abef + other.abef, cdgh + other.cdgh};
  }
  HBSIGN_INLINE State operator^(State other) const {
    return {abef ^ other.abef, cdgh ^ other.cdgh};
  }
};

// A compression under way. It starts with `w` as its block.
struct Compression {
  State working;
  Quad w[4];

  // Takes the rounds of quad `q`, unless `working` already has those before quad `first`. The
  // schedule runs a block ahead of the rounds, so that they never wait for it.
  HBSIGN_INLINE void advance(unsigned q, unsigned first) {
    if (q >= first) working.four_rounds(q, w[q % 4]);
    if (q < 12) next_quad(w, q + 4);
  }
};

// All the remaining rounds. The caller adds the chaining values.
template <unsigned Count>
HBSIGN_INLINE void interleave(Compression (&all)[Count], unsigned first_quad = 0) {
  HBSIGN_UNROLL
  for (unsigned q = 0; q < 16; ++q) {
    HBSIGN_UNROLL
    for (Compression& one : all) one.advance(q, first_quad);
  }
}

// Takes a block that Family::expand() has turned into K[t] + W[t].
[[gnu::noinline]] inline void absorb_fixed(State (&states)[lanes], const Word* expanded) {
  State working[lanes] = {states[0], states[1], states[2], states[3]};
  HBSIGN_UNROLL
  for (unsigned t = 0; t < Family::rounds; t += 2) {
    HBSIGN_UNROLL
    for (State& one : working) one.two_rounds(t, expanded);
  }
  HBSIGN_UNROLL
  for (unsigned s = 0; s < lanes; ++s) states[s] = states[s] + working[s];
}

}  // namespace
}  // namespace hbsign::kernels::sha_ni

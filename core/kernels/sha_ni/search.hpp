// The counter search, as a pipeline. While four trials take their rounds on the SHA unit, the
// vector units expand the blocks of the next four and score the digests of the previous four.
#pragma once

#include "core/kernels/lanes/winternitz.hpp"
#include "core/kernels/routines.hpp"
#include "core/kernels/sha_ni/compression.hpp"

namespace hbsign::kernels::sha_ni {
namespace {

// The digit sum of each digest, in its lane. `kept` masks CDGH.
template <unsigned DigitBits>
HBSIGN_INLINE Quad digit_sums(const State (&digests)[lanes], Quad kept) {
  const auto sum_bytes = [](Quad bytes) { return _mm_sad_epu8(__m128i(bytes), __m128i{}); };
  __m128i halves[lanes];  // Two sums for each digest, 64 bits apart.
  HBSIGN_UNROLL
  for (unsigned s = 0; s < lanes; ++s) {
    const Quad one = add_fields<Word, DigitBits, 8>(digests[s].abef);
    const Quad other = add_fields<Word, DigitBits, 8>(digests[s].cdgh & kept);
    halves[s] = DigitBits == 8 ? sum_bytes(one) + sum_bytes(other) : sum_bytes(one + other);
  }
  const __m128i pairs = _mm_packus_epi32(_mm_packus_epi32(halves[0], halves[1]),
                                         _mm_packus_epi32(halves[2], halves[3]));
  return Quad(_mm_madd_epi16(pairs, _mm_set1_epi16(1)));
}

// Keeps the best trial of a run.
class Judge {
 public:
  Judge(const SearchRun& run, Trial& best)
      : run_{run},
        winternitz_{run.ots.n, run.ots.digit_bits},
        kept_{run.ots.n == 32 ? ~Quad{} : Quad{0, 0, ~0U, ~0U}},
        best_{best} {}

  // The digests of trials `index` and up. Those outside the run are ignored.
  HBSIGN_INLINE void score(const State (&digests)[lanes], int index) {
    const Quad checksums = winternitz_.largest_checksum - sums(digests);
    // A trial costs at least its checksum, which soon rules out nearly every one.
    if (usually(_mm_movemask_ps(__m128(checksums - best_.chain_steps)) == 0) || index < 0) return;
    consider(checksums, static_cast<unsigned>(index));
  }

 private:
  HBSIGN_INLINE Quad sums(const State (&digests)[lanes]) const {
    const unsigned bits = winternitz_.digit_bits;
    if (usually(bits == 4)) return digit_sums<4>(digests, kept_);
    if (bits == 8) return digit_sums<8>(digests, kept_);
    return bits == 2 ? digit_sums<2>(digests, kept_) : digit_sums<1>(digests, kept_);
  }

  [[gnu::noinline]] void consider(Quad checksums, unsigned index) {
    for (unsigned s = 0; s < lanes && index + s < run_.count; ++s) {
      const unsigned steps = winternitz_.chain_steps(checksums[s]);
      if (steps < best_.chain_steps) best_ = {steps, run_.first + index + s};
    }
  }

  const SearchRun& run_;
  Winternitz winternitz_;
  Quad kept_;  // With n = 24 the digest ends before G and H.
  Trial& best_;
};

// K[t] + W[t] for each round of four trials.
using Expanded = Word[lanes][Family::expanded_words];

// Expands the blocks of consecutive trials, whose changing bytes lie in quad `Varying`. It works
// on `AtOnce` schedules in turn: one alone waits for itself, and more need more registers.
template <unsigned Varying, unsigned AtOnce>
class Expander {
 public:
  static constexpr unsigned steps = lanes * 12;

  HBSIGN_INLINE explicit Expander(const SearchRun& run) : counter_{static_cast<Word>(run.first)} {
    std::uint8_t block[block_size], places[sizeof(Quad)];
    std::memcpy(block, run.block, sizeof block);
    std::memset(places, nowhere, sizeof places);
    for (unsigned i = 0; i < run.low_size; ++i) {
      const unsigned offset = run.low_offset + run.low_size - 1 - i;
      block[offset] = 0;
      places[offset % sizeof(Quad)] = static_cast<std::uint8_t>(i);
    }
    HBSIGN_UNROLL
    for (unsigned q = 0; q < 4; ++q) block_[q] = read_quad(block, q);
    places_ = read_quad(places, 0);
  }

  // Steps 0 to `steps` - 1, taken in order, each make one quad for one of the next four trials.
  HBSIGN_INLINE void step(unsigned number, Expanded& out) {
    const unsigned s = number / (12 * AtOnce) * AtOnce + number % AtOnce;
    const unsigned q = 4 + number / AtOnce % 12;
    Quad* w = w_[s % AtOnce];
    if (q == 4) begin(w, out[s]);
    keep(out[s], q, next_quad(w, q));
  }

 private:
  HBSIGN_INLINE void begin(Quad* w, Word* expanded) {
    HBSIGN_UNROLL
    for (unsigned q = 0; q < 4; ++q) w[q] = block_[q];
    w[Varying] |= pick_bytes(counter_, places_);
    counter_ += 1;
    HBSIGN_UNROLL
    for (unsigned q = Varying; q < 4; ++q) keep(expanded, q, w[q]);
  }

  static HBSIGN_INLINE void keep(Word* expanded, std::size_t q, Quad words) {
    Family::store(expanded + 4 * q, words + round_constants(q));
  }

  Quad block_[4];  // With zeros for the changing bytes,
  Quad places_;    // which these pick from the first word of `counter_`.
  Quad counter_;
  Quad w_[AtOnce][4] = {};
};

// With `Overlap`, the first block of the tail also runs beside the expansion. That hides much of a
// block of padding, whose rounds need only the SHA unit.
template <unsigned Varying, bool Overlap>
class Pipeline {
 public:
  HBSIGN_INLINE explicit Pipeline(const SearchRun& run)
      : expander_{run},
        start_{State::read(run.state)},
        shared_{start_},
        tail_{static_cast<const Word*>(run.tail)} {
    for (unsigned q = 0; q < Varying; ++q) shared_.four_rounds(q, read_quad(run.block, q));
  }

  // Hashes the trials of `current` into `states`, and spreads the making of `next` among the
  // rounds.
  HBSIGN_INLINE void turn(const Expanded& current, Expanded& next, State (&states)[lanes]) {
    constexpr unsigned first = 4 * Varying, end = Overlap ? 128 : 64, stride = Overlap ? 2 : 4;
    constexpr unsigned slots = (end - first) / stride * lanes, steps = decltype(expander_)::steps;
    State working[lanes] = {shared_, shared_, shared_, shared_};
    HBSIGN_UNROLL
    for (unsigned t = first; t < end; t += stride) {
      HBSIGN_UNROLL
      for (unsigned s = 0; s < lanes; ++s) {
        if (t == 64) states[s] = working[s] = start_ + working[s];
        working[s].two_rounds(t % 64, t < 64 ? current[s] : tail_);
        if (stride == 4) working[s].two_rounds(t + 2, current[s]);
        // Pins the rounds in this order, without which GCC spills their registers.
        if (Overlap) asm volatile("" : "+x"(working[s].abef));
        const unsigned slot = (t - first) / stride * lanes + s, step = slot * steps / slots;
        if ((slot + 1) * steps / slots != step) expander_.step(step, next);
      }
    }
    HBSIGN_UNROLL
    for (unsigned s = 0; s < lanes; ++s) states[s] = (Overlap ? states[s] : start_) + working[s];
  }

 private:
  Expander<Varying, Overlap ? 1 : 2> expander_;
  State start_;   // The chaining value before the block,
  State shared_;  // and the working variables after the rounds that no trial changes.
  const Word* tail_;
};

template <unsigned Varying, bool Overlap = false>
[[gnu::noinline]] void try_all(const SearchRun& run, Trial& best) {
  Pipeline<Varying, Overlap> pipeline{run};
  Judge judge{run, best};
  alignas(Quad) Expanded expanded[2] = {};
  State digests[2][lanes] = {};
  // The first two turns fill the pipeline, so they score trials before the run.
  unsigned now = 0;
  for (int scored = -2 * int{lanes}; scored < static_cast<int>(run.count); scored += int{lanes}) {
    pipeline.turn(expanded[now], expanded[now ^ 1], digests[now]);
    for (std::size_t b = Overlap ? 1 : 0; b < run.tail_blocks; ++b) {
      absorb_fixed(digests[now], static_cast<const Word*>(run.tail) + b * Family::expanded_words);
    }
    now ^= 1;
    judge.score(digests[now], scored);
  }
}

inline void search_quad(const SearchRun& run, Trial& best) {
  const unsigned varying = run.low_offset / unsigned{sizeof(Quad)};
  if (varying == 3 && run.tail_blocks != 0) return try_all<3, true>(run, best);
  constexpr decltype(Routines::search) loops[4] = {try_all<0>, try_all<1>, try_all<2>, try_all<3>};
  loops[varying](run, best);
}

// If the two changing bytes lie in different quads, each value of the first has a run of its own.
inline void search_run(const SearchRun& run, Trial& best) {
  if (run.low_size == 1 || (run.low_offset + 1) % sizeof(Quad) != 0) return search_quad(run, best);
  std::uint8_t block[block_size];
  std::memcpy(block, run.block, sizeof block);
  SearchRun part = run;
  part.block = block;
  part.low_offset = run.low_offset + 1;
  part.low_size = 1;
  for (unsigned done = 0; done < run.count; done += part.count) {
    part.first = run.first + done;
    part.count = smaller(run.count - done, 256 - static_cast<unsigned>(part.first % 256));
    block[run.low_offset] = static_cast<std::uint8_t>(part.first >> 8);
    search_quad(part, best);
  }
}

}  // namespace
}  // namespace hbsign::kernels::sha_ni

// The counter search across lanes: consecutive counters, one in each.
#pragma once

#include "core/kernels/lanes/winternitz.hpp"
#include "core/kernels/lanes/words.hpp"
#include "core/kernels/routines.hpp"

namespace hbsign::kernels {
namespace {

// Without a branch for each lane. The numbers and `bound` are small, so one below it borrows.
template <class F, unsigned Vectors>
HBSIGN_INLINE bool any_below(const typename F::Word* numbers, typename F::Word bound) {
  typename F::V borrows{};
  for (unsigned v = 0; v < Vectors; ++v) borrows |= F::load(numbers + v * F::lanes) - bound;
  typename F::Word lanes[F::lanes], any = 0;
  F::store(lanes, borrows);
  for (const auto lane : lanes) any |= lane;
  return any >> (8 * F::word_size - 1) != 0;
}

template <class F>
void search_run(const SearchRun& run, Trial& best) {
  using Word = typename F::Word;
  using V = typename F::V;
  constexpr unsigned vectors = F::streams == 1 ? 2 : 1;  // compress_fixed() wants two at a time.
  V start[F::state_words], states[vectors * F::state_words], block[F::block_words];
  for (unsigned i = 0; i < F::state_words; ++i) {
    start[i] = F::all(Words<F>::read(run.state + i * F::word_size));
  }
  for (unsigned i = 0; i < F::block_words; ++i) {
    block[i] = F::all(Words<F>::read(run.block + i * F::word_size));
  }
  typename F::Shortcuts known;
  F::prepare(known, start, block, run.low_offset / F::word_size,
             (run.low_offset + run.low_size - 1) / F::word_size);
  const auto* tail = static_cast<const Word*>(run.tail);
  const Winternitz winternitz{run.ots.n, run.ots.digit_bits};

  for (unsigned done = 0; done < run.count; done += vectors * F::lanes) {
    const std::uint64_t first = run.first + done;
    for (unsigned v = 0; v < vectors; ++v) {
      const V low_bytes = F::counting_from((first + v * F::lanes) & 0xffff);
      Words<F>::put_number(block, run.low_offset, run.low_size, low_bytes);
      F::compress(states + v * F::state_words, start, block, known);
    }
    for (std::size_t b = 0; b < run.tail_blocks; ++b) {
      F::template compress_fixed<vectors>(states, tail + b * F::expanded_words);
    }
    Word checksums[vectors * F::lanes];
    for (unsigned v = 0; v < vectors; ++v) {
      const V sum = digit_sum<Word>(states + v * F::state_words, run.ots.n / F::word_size,
                                    run.ots.digit_bits);
      F::store(checksums + v * F::lanes, winternitz.largest_checksum - sum);
    }
    // A trial costs at least its checksum, which soon rules out nearly every one.
    if (!any_below<F, vectors>(checksums, best.chain_steps)) continue;
    for (unsigned i = 0; i < smaller(vectors * F::lanes, run.count - done); ++i) {
      const unsigned steps = winternitz.chain_steps(static_cast<unsigned>(checksums[i]));
      if (steps < best.chain_steps) best = {steps, first + i};
    }
  }
}

}  // namespace
}  // namespace hbsign::kernels

// The counter search across lanes: consecutive counters, one in each.
#pragma once

#include "core/kernels/engine.hpp"
#include "core/kernels/lanes/winternitz.hpp"
#include "core/kernels/lanes/words.hpp"

namespace hbsign::kernels {
namespace {

template <class F>
void search_run(const SearchRun& run, Trial& best) {
  using Word = typename F::Word;
  using V = typename F::V;
  V start[F::state_words], state[F::state_words], block[F::block_words];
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
  const Winternitz winternitz{run.shape.n, run.shape.digit_bits};

  for (unsigned done = 0; done < run.count; done += F::lanes) {
    const std::uint64_t first = run.first + done;
    Words<F>::put_number(block, run.low_offset, run.low_size, F::counting_from(first & 0xffff));
    F::compress(state, start, block, known);
    for (std::size_t b = 0; b < run.tail_blocks; ++b) {
      F::compress_fixed(state, tail + b * F::expanded_words);
    }
    // A trial costs at least its checksum, which soon rules out nearly every one.
    Word checksums[F::lanes];
    F::store(checksums,
             winternitz.largest_checksum -
                 digit_sum<Word>(state, run.shape.n / F::word_size, run.shape.digit_bits));
    for (unsigned lane = 0; lane < smaller(F::lanes, run.count - done); ++lane) {
      if (checksums[lane] >= best.chain_steps) continue;
      const unsigned steps = winternitz.chain_steps(static_cast<unsigned>(checksums[lane]));
      if (steps < best.chain_steps) best = {steps, first + lane};
    }
  }
}

}  // namespace
}  // namespace hbsign::kernels

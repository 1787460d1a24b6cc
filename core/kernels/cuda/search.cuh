// The counter search on a GPU. A thread tries the 256 counters that share their first seven bytes,
// so only one word of one block changes in its loop, wherever the counter lies.
#pragma once

#include "core/kernels/cuda/module.hpp"
#include "core/kernels/cuda/sha256.cuh"
#include "core/kernels/lanes/winternitz.hpp"

namespace hbsign::kernels::cuda {
namespace {

constexpr unsigned trials_per_thread = 256;

HBSIGN_INLINE void compress_tail(Word* state, const SearchTask& task) {
  for (const Word* next = task.tail; next != task.tail + 64 * std::size_t{task.tail_blocks};) {
    Word v[8];
    copy<8>(v, state);
    for (unsigned eighth = 0; eighth < 8; ++eighth, next += 8) {
      HBSIGN_UNROLL
      for (unsigned t = 0; t < 8; ++t) Functions::round(v, t, next[t]);
    }
    HBSIGN_UNROLL
    for (unsigned i = 0; i < 8; ++i) state[i] += v[i];
  }
}

// `Last` is the word of its block that holds the counter's last byte. Thread 0 takes the counters
// from 256 * `first_group`.
template <unsigned Last>
__global__ void search_kernel(SearchTask task, std::uint64_t first_group, unsigned threads,
                              unsigned long long* winner) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread >= threads) return;
  const std::uint64_t base = (first_group + thread) * trials_per_thread;

  const unsigned shift = 8 * (3 - task.last_byte % 4);
  Word head[32], midstate[8];
  copy<32>(head, task.head);
  copy<8>(midstate, task.state);
  head[16 + Last] |= static_cast<Word>(base << shift);
  head[15 + Last] |= static_cast<Word>(base >> (32 - shift));
  head[14 + Last] |= static_cast<Word>(base >> 32 >> (32 - shift));
  if (Last < 2 && task.last_byte < 7) {
    Word state[8], block[16];  // Copies, so that the originals can stay in registers.
    copy<8>(state, midstate);
    copy<16>(block, head);
    compress_in_memory(state, block);
    copy<8>(midstate, state);
  }

  // Another thread may lower the winner meanwhile; a stale bound only lets more trials through.
  const Winternitz winternitz{task.n, task.digit_bits};
  auto bound = static_cast<Word>(*static_cast<volatile unsigned long long*>(winner) >> steps_shift);
  const bool is_usual_ots = task.n == 32 && task.digit_bits == 4;
  const Word fixed_bytes = head[16 + Last];
  for (Word low = 0; low < trials_per_thread; ++low) {
    Word state[8];
    copy<8>(state, midstate);
    head[16 + Last] = fixed_bytes | low << shift;
    compress(state, head + 16);
    compress_tail(state, task);
    const Word digits = is_usual_ots ? digit_sum<Word, 4>(state, 8)
                                     : digit_sum<Word>(state, task.n / 4, task.digit_bits);
    const Word checksum = winternitz.largest_checksum - digits;
    if (checksum > bound) continue;
    const std::uint64_t offset = base + low - task.first;  // Wraps for counters below the range.
    const Word steps = winternitz.chain_steps(checksum);
    if (offset >= task.count || steps > bound) continue;
    atomicMin(winner, std::uint64_t{steps} << steps_shift | offset);
    bound = steps;
  }
}

}  // namespace
}  // namespace hbsign::kernels::cuda

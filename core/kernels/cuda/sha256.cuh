// SHA-256 for one GPU thread.
#pragma once

#include "core/kernels/lanes/sha2_functions.hpp"

namespace hbsign::kernels::cuda {
namespace {

using Word = std::uint32_t;

// Shifts, logic and additions queue for one pipeline of a multiprocessor, while the one that
// multiplies stands nearly idle. A factor that the compiler cannot see moves the additions there.
struct MultiplyAdd {
  static HBSIGN_INLINE Word add(Word a, Word b) {
#if defined(__CUDA_ARCH__)
    return a * blockDim.z + b;  // Every launch leaves that at 1.
#else
    return a + b;
#endif
  }
};

using Functions = Sha2Functions<Word, Word, MultiplyAdd>;

template <unsigned Count>
HBSIGN_INLINE void copy(Word* to, const Word* from) {
  HBSIGN_UNROLL
  for (unsigned i = 0; i < Count; ++i) to[i] = from[i];
}

HBSIGN_INLINE void start(Word* state) {
  constexpr Sha2Constants<Word> constants = sha2_constants<Word>();
  HBSIGN_UNROLL
  for (unsigned i = 0; i < 8; ++i) state[i] = constants.initial[i];
}

HBSIGN_INLINE Word swap_bytes(Word x) {
  return rotate_right<Word>(x & 0x00ff00ff, 8) | rotate_right<Word>(x & 0xff00ff00, 24);
}

// Unrolled into its caller and all in registers. So the compiler folds constant words, and lifts
// out of a loop the rounds and schedule terms that depend on none of the words that change in it.
HBSIGN_INLINE void compress(Word* state, const Word* block) {
  constexpr Sha2Constants<Word> constants = sha2_constants<Word>();
  Word v[8], w[16];
  copy<8>(v, state);
  copy<16>(w, block);
  HBSIGN_UNROLL
  for (unsigned t = 0; t < 64; ++t) {
    if (t >= 16) w[t % 16] = Functions::next_word(w, t);
    Functions::round(v, t, Functions::add(w[t % 16], constants.round[t]));
  }
  HBSIGN_UNROLL
  for (unsigned i = 0; i < 8; ++i) state[i] += v[i];
}

// One copy, for everything outside the innermost loops.
__device__ __noinline__ void compress_in_memory(Word* state, const Word* block) {
  compress(state, block);
}

// A message of any length, a word at a time. Copy it to keep a prefix.
class Hasher {
 public:
  __device__ Hasher() { start(state_); }

  __device__ void add(Word word) {
    block_[count_ % 16] = word;
    if (++count_ % 16 == 0) compress_in_memory(state_, block_);
  }

  __device__ void add(const Word* words, unsigned count) {
    for (unsigned i = 0; i < count; ++i) add(words[i]);
  }

  // Ends the message with the first `extra_bytes` (0 to 3) of `last`, whose others are zero.
  __device__ void finish(Word* digest, Word last = 0, unsigned extra_bytes = 0) {
    const Word bits = 32 * count_ + 8 * extra_bytes;
    add(last | 0x80000000 >> (8 * extra_bytes));
    while (count_ % 16 != 14) add(0);
    add(0);
    add(bits);
    copy<8>(digest, state_);
  }

 private:
  Word state_[8];
  Word block_[16] = {};
  unsigned count_ = 0;
};

}  // namespace
}  // namespace hbsign::kernels::cuda

// Lanes: one word of each of several independent hashes, side by side in one register.
//
// Everything in this folder is written once over a lane type, and compiled again by each file in
// ../cpu with its own instruction set. It all has internal linkage and calls no library template
// that could be emitted out of line, so that the linker can never hand one file's copy to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// For the few lines that must dissolve into their caller, with its constants, on a CPU or a GPU.
#if defined(__CUDACC__)
#define HBSIGN_INLINE __host__ __device__ __forceinline__
#define HBSIGN_UNROLL _Pragma("unroll")
#elif defined( \
    __SANITIZE_ADDRESS__)  // Checking every access of unrolled code takes minutes to compile.
#define HBSIGN_INLINE inline
#define HBSIGN_UNROLL
#else
#define HBSIGN_INLINE inline __attribute__((always_inline))
#define HBSIGN_UNROLL _Pragma("GCC unroll 80")
#endif

namespace hbsign::kernels {
namespace {

// `Size` bytes of `Word`s; for a size of 0, one plain integer.
template <class Word, std::size_t Size>
struct VectorOf {
  typedef Word type __attribute__((vector_size(Size)));
};

template <class Word>
struct VectorOf<Word, 0> {
  using type = Word;
};

template <class Word, std::size_t Size, unsigned Streams>
struct Interleaved;  // In interleaved.hpp.

// The part of a hash family (sha2.hpp, keccak.hpp) that says how its words sit in lanes.
template <class W, std::size_t Size, unsigned Streams = 1>
struct Lanes {
  using Word = W;
  using V = std::conditional_t<Streams == 1, typename VectorOf<W, Size>::type,
                               Interleaved<W, Size, Streams>>;
  static constexpr unsigned streams = Streams;
  static constexpr unsigned word_size = sizeof(W);
  static constexpr unsigned lanes = Size == 0 ? 1 : Streams * Size / sizeof(W);

  static HBSIGN_INLINE V all(Word word) { return V{} + word; }

  static HBSIGN_INLINE V load(const Word* words) {
    V vector;
    std::memcpy(&vector, words, sizeof vector);
    return vector;
  }

  static HBSIGN_INLINE void store(Word* words, V vector) {
    std::memcpy(words, &vector, sizeof vector);
  }

  // first, first + 1, ...
  static HBSIGN_INLINE V counting_from(Word first) {
    Word steps[lanes];
    HBSIGN_UNROLL
    for (unsigned lane = 0; lane < lanes; ++lane) steps[lane] = lane;
    return load(steps) + first;
  }
};

// For 0 < bits < the width of Word. Compilers know this idiom, and use a rotation if there is one.
template <class Word, class V>
HBSIGN_INLINE V rotate_right(V x, unsigned bits) {
  return (x >> bits) | (x << (8 * static_cast<unsigned>(sizeof(Word)) - bits));
}

// Lays the code out so that this case takes no jump.
HBSIGN_INLINE bool usually(bool condition) { return __builtin_expect(condition, true); }

HBSIGN_INLINE unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }

}  // namespace
}  // namespace hbsign::kernels

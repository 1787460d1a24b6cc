// The x86 SHA extensions, as Sha256Instructions describes a CPU.
#pragma once

#include <smmintrin.h>

#include "core/kernels/lanes/sha256_instructions.hpp"

namespace hbsign::kernels {
namespace {

// Through the built-ins that GCC and Clang share, since <immintrin.h> takes a second to parse.
struct ShaNi {
  using Ints = VectorOf<int, 16>::type;

  // The manuals' ABEF and CDGH, whose first letter is the highest word.
  static constexpr unsigned layout[2][4] = {{5, 4, 1, 0}, {7, 6, 3, 2}};

  // Reads the lower half of `k_plus_w`, and returns the new ABEF. The old one is the new CDGH.
  static HBSIGN_INLINE Quad two_rounds(Quad abef, Quad cdgh, Quad k_plus_w) {
    return Quad(__builtin_ia32_sha256rnds2(Ints(cdgh), Ints(abef), Ints(k_plus_w)));
  }

  static HBSIGN_INLINE void four_rounds(Quad& abef, Quad& cdgh, Quad k_plus_w) {
    cdgh = two_rounds(abef, cdgh, k_plus_w);
    abef = two_rounds(cdgh, abef, Quad(_mm_shuffle_epi32(__m128i(k_plus_w), 0x0e)));
  }

  static HBSIGN_INLINE Quad next_words(Quad w0, Quad w4, Quad w8, Quad w12) {
    const Quad sum = Quad(__builtin_ia32_sha256msg1(Ints(w0), Ints(w4))) +
                     Quad(_mm_alignr_epi8(__m128i(w12), __m128i(w8), 4));
    return Quad(__builtin_ia32_sha256msg2(Ints(sum), Ints(w12)));
  }
};

}  // namespace
}  // namespace hbsign::kernels

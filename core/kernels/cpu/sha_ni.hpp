// The x86 SHA extensions, as Sha256Instructions describes a CPU.
#pragma once

#include <immintrin.h>

#include "core/kernels/lanes/sha256_instructions.hpp"

namespace hbsign::kernels {
namespace {

struct ShaNi {
  // The manuals' ABEF and CDGH, whose first letter is the highest word.
  static constexpr unsigned layout[2][4] = {{5, 4, 1, 0}, {7, 6, 3, 2}};

  static HBSIGN_INLINE void four_rounds(Quad& abef, Quad& cdgh, Quad k_plus_w) {
    // After two rounds the old ABEF is the new CDGH, so the two registers take turns.
    cdgh = Quad(_mm_sha256rnds2_epu32(__m128i(cdgh), __m128i(abef), __m128i(k_plus_w)));
    const __m128i upper_two = _mm_shuffle_epi32(__m128i(k_plus_w), 0x0e);
    abef = Quad(_mm_sha256rnds2_epu32(__m128i(abef), __m128i(cdgh), upper_two));
  }

  static HBSIGN_INLINE Quad next_words(Quad w0, Quad w4, Quad w8, Quad w12) {
    const Quad sum = Quad(_mm_sha256msg1_epu32(__m128i(w0), __m128i(w4))) +
                     Quad(_mm_alignr_epi8(__m128i(w12), __m128i(w8), 4));
    return Quad(_mm_sha256msg2_epu32(__m128i(sum), __m128i(w12)));
  }
};

}  // namespace
}  // namespace hbsign::kernels

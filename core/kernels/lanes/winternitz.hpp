// The counts that both RFCs derive from n and the digit width, and the cost of a digest.
#pragma once

#include "core/kernels/lanes/vector.hpp"

namespace hbsign::kernels {
namespace {

// RFC 8554, Appendix B and RFC 8391, Section 3.1.1.
struct Winternitz {
  unsigned digit_bits;
  unsigned last_digit;  // Also the number of steps in a chain.
  unsigned largest_checksum;
  unsigned checksum_digits = 0;
  unsigned chains;

  HBSIGN_INLINE constexpr Winternitz(unsigned n, unsigned bits)
      : digit_bits{bits},
        last_digit{(1U << bits) - 1},
        largest_checksum{8 * n / bits * last_digit},
        chains{8 * n / bits} {
    for (unsigned rest = largest_checksum; rest != 0; rest >>= bits) ++checksum_digits;
    chains += checksum_digits;
  }

  // The checksum counts the steps left in the message chains; its own digits leave more.
  HBSIGN_INLINE unsigned chain_steps(unsigned checksum) const {
    unsigned steps = checksum;
    for (unsigned i = 0; i < checksum_digits; ++i) {
      steps += last_digit - (checksum >> (i * digit_bits) & last_digit);
    }
    return steps;
  }
};

// Adds neighbouring fields of `From` bits within each word until they are `To` bits wide.
template <class Word, unsigned From, unsigned To, class V>
HBSIGN_INLINE V add_fields(V x) {
  if constexpr (From >= To) {
    return x;
  } else {
    constexpr Word low_fields = ~Word{0} / ((Word{1} << From) + 1);
    return add_fields<Word, 2 * From, To>((x & low_fields) + (x >> From & low_fields));
  }
}

// The sum of the digits in the first `count` words of a digest, which are at most 8.
template <class Word, unsigned DigitBits, class V>
HBSIGN_INLINE V digit_sum(const V* digest, unsigned count) {
  constexpr unsigned roomy = DigitBits == 8 ? 16 : 8;  // A field in which eight words' sums fit.
  V sum{};
  HBSIGN_UNROLL
  for (unsigned i = 0; i < 8; ++i) {
    if (i < count) sum += add_fields<Word, DigitBits, roomy>(digest[i]);
  }
  return add_fields<Word, roomy, 8 * sizeof(Word)>(sum);
}

template <class Word, class V>
HBSIGN_INLINE V digit_sum(const V* digest, unsigned count, unsigned digit_bits) {
  if (digit_bits == 4) return digit_sum<Word, 4>(digest, count);
  if (digit_bits == 8) return digit_sum<Word, 8>(digest, count);
  return digit_bits == 2 ? digit_sum<Word, 2>(digest, count) : digit_sum<Word, 1>(digest, count);
}

}  // namespace
}  // namespace hbsign::kernels

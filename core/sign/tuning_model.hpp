// What a search of a given length can be expected to find.
#pragma once

#include <cstdint>
#include <vector>

namespace hbsign::sign {

// The digits of a one-time signature (RFC 8554, Appendix B; RFC 8391, Section 3.1.1).
struct Winternitz {
  unsigned digest_size;  // In bytes.
  unsigned digit_bits;

  unsigned top_digit() const { return (1U << digit_bits) - 1; }
  unsigned message_digits() const { return 8 * digest_size / digit_bits; }
  unsigned checksum_digits() const;
  unsigned chains() const { return message_digits() + checksum_digits(); }
};

// The exact distribution of a verifier's chain steps, checksum chains included. The steps depend
// only on the checksum, whose distribution is a convolution of uniform digits.
class TuningModel {
 public:
  explicit TuningModel(Winternitz digits);

  // Of the fewest steps among `trials` random digests.
  double mean(double trials) const;
  double deviation(double trials) const;

  // The least count that the winner exceeds with a probability of at most `risk`.
  std::uint32_t bound(double trials, double risk) const;

  // The most that any digest needs.
  std::uint32_t worst() const { return static_cast<std::uint32_t>(at_most_.size() - 1); }

  // Theorem 4 of Bos et al.: a normal approximation, for the message's chains alone.
  double theorem4(double trials) const;

 private:
  double exceeds(std::size_t steps, double trials) const;  // The chance that the winner does.

  Winternitz digits_;
  std::vector<double> at_most_;  // The share of digests that need at most so many steps.
};

}  // namespace hbsign::sign

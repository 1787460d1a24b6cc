#include "core/sign/tuning_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace hbsign::sign {
namespace {

// The share of digests with each checksum. Only additions, so the far tails keep their precision.
std::vector<double> checksum_shares(Winternitz digits) {
  const unsigned base = digits.top_digit() + 1;
  std::vector<double> shares{1.0};
  for (unsigned digit = 0; digit < digits.message_digits(); ++digit) {
    std::vector<double> next(shares.size() + base - 1);
    for (std::size_t sum = 0; sum < shares.size(); ++sum) {
      for (unsigned value = 0; value < base; ++value) next[sum + value] += shares[sum] / base;
    }
    shares = std::move(next);
  }
  return shares;
}

// The z that a standard normal variable exceeds with probability `tail`, by bisection.
double normal_quantile(double tail) {
  double low = -40;
  double high = 40;
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = std::midpoint(low, high);
    (std::erfc(middle / std::numbers::sqrt2) / 2 > tail ? low : high) = middle;
  }
  return low;
}

}  // namespace

unsigned Winternitz::checksum_digits() const {
  const auto bits = static_cast<unsigned>(std::bit_width(message_digits() * top_digit()));
  return (bits + digit_bits - 1) / digit_bits;
}

TuningModel::TuningModel(Winternitz digits) : digits_{digits} {
  const std::vector<double> shares = checksum_shares(digits);
  for (std::size_t checksum = 0; checksum < shares.size(); ++checksum) {
    std::size_t steps = checksum;  // The message's chains need as many steps as the checksum says.
    for (unsigned digit = 0; digit < digits.checksum_digits(); ++digit) {
      steps += digits.top_digit() - (checksum >> digit * digits.digit_bits & digits.top_digit());
    }
    at_most_.resize(std::max(at_most_.size(), steps + 1));
    at_most_[steps] += shares[checksum];
  }
  std::partial_sum(at_most_.begin(), at_most_.end(), at_most_.begin());
}

double TuningModel::exceeds(std::size_t steps, double trials) const {
  return at_most_[steps] < 1 ? std::exp(trials * std::log1p(-at_most_[steps])) : 0;
}

double TuningModel::mean(double trials) const {
  double sum = 0;
  for (std::size_t steps = 0; steps < worst(); ++steps) sum += exceeds(steps, trials);
  return sum;
}

double TuningModel::deviation(double trials) const {
  double square = 0;
  for (std::size_t steps = 0; steps < worst(); ++steps) {
    square += static_cast<double>(2 * steps + 1) * exceeds(steps, trials);
  }
  return std::sqrt(std::max(square - std::pow(mean(trials), 2), 0.0));
}

std::uint32_t TuningModel::bound(double trials, double risk) const {
  std::uint32_t steps = 0;
  while (steps < worst() && exceeds(steps, trials) > risk) ++steps;
  return steps;
}

double TuningModel::theorem4(double trials) const {
  constexpr double alpha = std::numbers::pi / 8;
  const double chains = digits_.message_digits();
  const double w = digits_.top_digit() + 1;
  // One minus the theorem's (T - alpha) / (T - 2 alpha + 1), which would round to 1.
  const double tail = (1 - alpha) / (trials - 2 * alpha + 1);
  return chains * (w - 1) / 2 - normal_quantile(tail) * std::sqrt(chains * (w * w - 1) / 12);
}

}  // namespace hbsign::sign

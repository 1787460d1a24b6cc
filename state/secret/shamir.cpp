#include "state/secret/shamir.hpp"

namespace hbsign::state {
namespace {

// Modulo x^8 + x^4 + x^3 + x + 1. Addition and subtraction are both exclusive or.
std::uint8_t field_product(unsigned a, unsigned b) {
  unsigned product = 0;
  for (int bit = 0; bit < 8; ++bit, b >>= 1U) {
    product ^= a & (0U - (b & 1U));
    a = (a << 1U) ^ (0x11bU & (0U - (a >> 7U)));
  }
  return static_cast<std::uint8_t>(product);
}

// a^254 = a^2 a^4 ... a^128, which is 1/a, or 0 for 0.
std::uint8_t field_inverse(unsigned a) {
  std::uint8_t inverse = 1;
  for (int squaring = 0; squaring < 7; ++squaring) {
    a = field_product(a, a);
    inverse = field_product(inverse, a);
  }
  return inverse;
}

}  // namespace

std::vector<Secret> make_shares(const Secret& secret, std::size_t quorum, std::size_t count) {
  std::vector<Secret> coefficients;  // The highest first, for Horner's rule.
  while (coefficients.size() + 1 < quorum) coefficients.push_back(random_secret(secret.size()));
  coefficients.push_back(secret);

  std::vector<Secret> shares;
  for (unsigned x = 1; x <= count; ++x) {
    Secret& share = shares.emplace_back(1 + secret.size());
    share[0] = static_cast<std::uint8_t>(x);
    for (const Secret& coefficient : coefficients) {
      for (std::size_t at = 1; at < share.size(); ++at)
        share[at] = field_product(share[at], x) ^ coefficient[at - 1];
    }
  }
  return shares;
}

// Lagrange's interpolation at x = 0.
Secret combine_shares(const std::vector<Secret>& shares) {
  Secret secret(shares.at(0).size() - 1);
  for (const Secret& share : shares) {
    std::uint8_t weight = 1;
    for (const Secret& other : shares) {
      if (&other == &share) continue;
      weight = field_product(weight, field_product(other[0], field_inverse(other[0] ^ share[0])));
    }
    for (std::size_t at = 0; at < secret.size(); ++at)
      secret[at] ^= field_product(share.at(at + 1), weight);
  }
  return secret;
}

}  // namespace hbsign::state

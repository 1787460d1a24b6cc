// Shamir's secret sharing, byte by byte over the field of AES (FIPS 197, Section 4). No branch or
// memory address depends on a secret.
#pragma once

#include "core/support/secret.hpp"

namespace hbsign::state {

// Any `quorum` of the `count` shares give the secret back, and fewer say nothing about it. A share
// is its x, from 1 up, and then a y for each byte. Needs 1 <= quorum <= count <= 255.
std::vector<Secret> make_shares(const Secret& secret, std::size_t quorum, std::size_t count);

// The shares must be of one size. If they are too few, repeated or of different secrets, the result
// is a wrong secret and no error, so the caller must authenticate it.
Secret combine_shares(const std::vector<Secret>& shares);

}  // namespace hbsign::state

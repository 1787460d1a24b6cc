// A key, a message and a signature, and the ways in which these tests hand them to the verifier.
#pragma once

#include "hbs/inspect.h"
#include "tests/unit/support/vectors.hpp"

namespace hbsign::test {

struct SignedMessage {
  std::string id;
  hbs_scheme scheme{};
  Bytes public_key;
  Bytes message;
  Bytes signature;

  static SignedMessage from(const Vector& vector);

  hbs_key key() const { return {scheme, public_key.data(), public_key.size()}; }
  hbs_status verify(const hbs_options* options = nullptr) const;
  hbs_status init(hbs_verifier& verifier, const hbs_options* options = nullptr) const;
};

// The valid vectors of tests/vectors.
const std::vector<SignedMessage>& own_valid_vectors();

// Of those, the one with the shortest signature for each scheme; for HSS, with several levels.
const std::vector<SignedMessage>& one_of_each_scheme();

// Overwrites `width` bytes at `offset` with a big-endian number.
void put_number(Bytes& bytes, std::size_t offset, std::uint64_t value, std::size_t width = 4);

}  // namespace hbsign::test

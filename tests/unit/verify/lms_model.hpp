// Makes LMS and HSS signatures straight from RFC 8554, with libcrypto and none of the verifier's
// code. Each tree has one real leaf under a made-up path, so that any height costs the same.
#pragma once

#include "tests/unit/verify/signed_message.hpp"

namespace hbsign::test {

// SHA-256 with n = 32. `leaf` may lie outside the tree: the hashes then still agree with the key.
struct ModelTree {
  unsigned height;
  unsigned w;
  std::uint32_t leaf;
};

// The key does not depend on the message.
SignedMessage model_lms(const ModelTree& tree, ByteView message);
SignedMessage model_hss(const std::vector<ModelTree>& levels, ByteView message);

// The chain steps that a verifier of model_lms() walks.
unsigned model_chain_steps(const ModelTree& tree, ByteView message);

Bytes libcrypto_sha256(ByteView bytes);

}  // namespace hbsign::test

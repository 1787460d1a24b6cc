// Key generation.
#pragma once

#include "core/sign/parameters.hpp"
#include "core/sign/resources.hpp"
#include "core/support/secret.hpp"

namespace hbsign::sign {

struct PrivateKey {
  ParameterSet parameters;
  Secret seed;  // HSS: SEED || I. XMSS: SK_SEED || SK_PRF || PUB_SEED.
  PublicKey public_key;
};

struct GeneratedKey {
  PrivateKey key;
  std::vector<Bytes> top_tree;  // For TreeStore::save_nodes({0, 0}, ...).
};

std::size_t seed_size(const ParameterSet& parameters);

// Builds the top tree. Deterministic in `seed`, which has seed_size() bytes.
GeneratedKey generate_key(const ParameterSet& parameters, Secret seed, const Resources& resources);

}  // namespace hbsign::sign

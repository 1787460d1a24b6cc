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

// Of a new key's seed.
std::size_t seed_size(const ParameterSet& parameters);

// That size, or for LMS with n = 24 a SEED of 32 bytes, as some of NIST's test keys have.
bool seed_fits(const ParameterSet& parameters, ByteView seed);

// Builds the top tree. Deterministic in `seed`, which must fit.
GeneratedKey generate_key(const ParameterSet& parameters, Secret seed, const Resources& resources);

}  // namespace hbsign::sign

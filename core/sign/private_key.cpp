#include "core/sign/private_key.hpp"

#include <stdexcept>

#include "core/sign/hierarchy.hpp"
#include "core/sign/node_cache.hpp"

namespace hbsign::sign {

std::size_t seed_size(const ParameterSet& parameters) {
  const std::size_t n = parameters.node_size();
  return parameters.scheme() == Scheme::hss ? n + HBS_LMS_ID_SIZE : 3 * n;
}

bool seed_fits(const ParameterSet& parameters, ByteView seed) {
  return seed.size() == seed_size(parameters) ||
         (parameters.scheme() == Scheme::hss && seed.size() == 32 + HBS_LMS_ID_SIZE);
}

GeneratedKey generate_key(const ParameterSet& parameters, Secret seed, const Resources& resources) {
  if (!seed_fits(parameters, seed)) throw std::invalid_argument{"seed of the wrong size"};
  check_device(resources, parameters);
  const auto hierarchy = Hierarchy::at(parameters, seed, SignatureIndex{0});
  BuiltTree top = build_tree(hierarchy->tree(0), resources, "generating the key");
  PublicKey public_key{parameters.scheme(), hierarchy->public_key(top.root)};
  return {{parameters, std::move(seed), std::move(public_key)}, std::move(top.chunks)};
}

}  // namespace hbsign::sign

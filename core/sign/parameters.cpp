#include "core/sign/parameters.hpp"

#include <algorithm>
#include <limits>

#include "hbs/variants.h"

namespace hbsign::sign {
namespace {

constexpr std::size_t hss_prefix_size = 4;  // L before a key, Nspk before a signature.

// An HSS key can be 200 levels of nodes high, and C++ leaves such shifts undefined.
std::uint64_t shifted(SignatureIndex index, unsigned bits) {
  return bits < 64 ? static_cast<std::uint64_t>(index) >> bits : 0;
}

ParameterSet with_all_layers(const hbs_params& params) {
  return ParameterSet{std::vector(params.layers, params)};
}

}  // namespace

std::vector<ParameterSet> ParameterSet::standard_sets() {
  std::vector<ParameterSet> sets;
  for (const hbs_scheme scheme : std::initializer_list<hbs_scheme>{HBS_LMS, HBS_XMSS, HBS_XMSSMT}) {
    hbs_params params;
    for (std::size_t position = 0; hbs_params_at(scheme, position, &params); ++position) {
      sets.push_back(with_all_layers(params));
    }
  }
  return sets;
}

std::vector<ParameterSet> ParameterSet::experimental_sets() {
  std::vector<ParameterSet> sets;
  for (const hbs_params& params : std::span{hbs_variant_sets, hbs_variant_set_count}) {
    sets.push_back(with_all_layers(params));
    // The paper's HSS: two levels of the smaller tree.
    if (params.scheme == HBS_LMS && params.height == 5) sets.emplace_back(std::vector(2, params));
  }
  return sets;
}

Scheme ParameterSet::scheme() const {
  if (at(0).scheme == HBS_LMS) return Scheme::hss;
  return at(0).scheme == HBS_XMSS ? Scheme::xmss : Scheme::xmssmt;
}

bool ParameterSet::experimental() const {
  return std::ranges::any_of(levels_, is_private_use, &hbs_params::type);
}

unsigned ParameterSet::height_from(unsigned level) const {
  unsigned sum = 0;
  for (; level < levels(); ++level) sum += height(level);
  return sum;
}

std::uint64_t ParameterSet::capacity() const {
  if (total_height() >= 63) return std::numeric_limits<std::int64_t>::max();
  return std::uint64_t{1} << total_height();
}

std::size_t ParameterSet::signature_size() const {
  if (scheme() != Scheme::hss) return hbs_signature_size(&at(0));
  std::size_t size = hss_prefix_size + hbs_signature_size(&at(0));
  for (unsigned level = 1; level < levels(); ++level) {
    size += hbs_key_size(&at(level)) + hbs_signature_size(&at(level));
  }
  return size;
}

std::size_t ParameterSet::public_key_size() const {
  return hbs_key_size(&at(0)) + (scheme() == Scheme::hss ? hss_prefix_size : 0);
}

std::uint64_t ParameterSet::tree_at(unsigned level, SignatureIndex index) const {
  return shifted(index, height_from(level));
}

LeafIndex ParameterSet::leaf_at(unsigned level, SignatureIndex index) const {
  const std::uint64_t leaves = std::uint64_t{1} << height(level);
  return static_cast<LeafIndex>(shifted(index, height_from(level + 1)) % leaves);
}

}  // namespace hbsign::sign

// A parameter set by name: the scheme, its levels and its sizes.
#pragma once

#include <string>

#include "core/support/public_key.hpp"

namespace hbsign::sign {

enum class SignatureIndex : std::uint64_t {};  // Across the whole key.

class ParameterSet {
 public:
  // Takes a registry name in any letter case, or the short form "10/4,5/8". Throws Error.
  static ParameterSet parse(std::string_view name);

  // The canonical spelling, which parse() reads back. Stores keep it.
  std::string name() const;

  Scheme scheme() const;  // Never Scheme::lms: an LMS key is an HSS key with one level.
  bool experimental() const;

  unsigned levels() const;
  unsigned height(unsigned level) const;  // Level 0 is the top tree.
  std::size_t node_size() const;          // n, of the top tree.

  std::uint64_t capacity() const;  // At most 2^63 - 1.
  std::size_t signature_size() const;
};

}  // namespace hbsign::sign

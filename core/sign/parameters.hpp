// A parameter set by name: the scheme, its levels and its sizes.
#pragma once

#include <optional>
#include <string>

#include "core/support/public_key.hpp"
#include "hbs/params.h"

namespace hbsign::sign {

enum class SignatureIndex : std::uint64_t {};  // Across the whole key.
enum class LeafIndex : std::uint32_t {};       // Within one tree.

class ParameterSet {
 public:
  // Takes a registry name in any letter case, or the short form "10/4,5/8". Throws Error.
  static ParameterSet parse(std::string_view name);

  // Every standard set, LMS with one level; or every research variant.
  static std::vector<ParameterSet> standard_sets();
  static std::vector<ParameterSet> experimental_sets();

  // One entry a level, top first. XMSS^MT repeats its entry.
  explicit ParameterSet(std::vector<hbs_params> levels) : levels_{std::move(levels)} {}

  // The canonical spelling, which parse() reads back. Stores keep it.
  std::string name() const;
  std::optional<std::string> short_name() const;  // "10/4,5/8": LMS with SHA-256 and n = 32 only.

  Scheme scheme() const;  // Never Scheme::lms: an LMS key is an HSS key with one level.
  bool experimental() const;

  unsigned levels() const { return static_cast<unsigned>(levels_.size()); }
  const hbs_params& at(unsigned level) const { return levels_.at(level); }  // 0 is the top tree.
  const hbs_params& bottom() const { return levels_.back(); }  // The level that signs messages.
  unsigned height(unsigned level) const { return at(level).height; }
  unsigned total_height() const { return height_from(0); }
  std::size_t node_size() const { return at(0).n; }

  std::uint64_t capacity() const;  // At most 2^63 - 1.
  std::size_t signature_size() const;
  std::size_t public_key_size() const;

  // The tree on `level` that the signature at `index` passes through, and its leaf there.
  std::uint64_t tree_at(unsigned level, SignatureIndex index) const;
  LeafIndex leaf_at(unsigned level, SignatureIndex index) const;

 private:
  unsigned height_from(unsigned level) const;  // Of that level and all below it.

  std::vector<hbs_params> levels_;
};

// Whether the type code is one of those that both RFCs leave to private use.
constexpr bool is_private_use(std::uint32_t type) { return type >= 0xDDDDDDDD; }

}  // namespace hbsign::sign

// The names of parameter sets. A name is read by comparing it with those that we would write.
#include <algorithm>
#include <array>
#include <optional>

#include "core/sign/parameters.hpp"
#include "core/support/error.hpp"
#include "hbs/variants.h"

namespace hbsign::sign {
namespace {

using std::to_string;

// RFC 8554, Section 8, and RFC 9858.
std::string lms_name(const hbs_params& params) {
  const std::string hash = params.hash == &hbs_sha256 ? "SHA256" : "SHAKE";
  const std::string n = to_string(params.n);
  return "LMS_" + hash + "_M" + n + "_H" + to_string(params.height) + "/LMOTS_" + hash + "_N" + n +
         "_W" + to_string(params.digit_bits);
}

// RFC 8391 says SHAKE for SHAKE128 at n = 32 and for SHAKE256 at n = 64. SP 800-208 adds SHAKE256.
std::string xmss_name(const hbs_params& params) {
  std::string hash = "SHAKE";
  if (params.hash == &hbs_sha256 || params.hash == &hbs_sha512) hash = "SHA2";
  if (params.hash == &hbs_shake256 && params.n < 64) hash = "SHAKE256";
  const bool multi_tree = params.scheme == HBS_XMSSMT;
  return (multi_tree ? "XMSSMT-" : "XMSS-") + hash + "_" +
         to_string(params.height * params.layers) +
         (multi_tree ? "/" + to_string(params.layers) : "") + "_" + to_string(8 * params.n);
}

// In the order of their codes; see HBS_VARIANT_TYPE.
std::string variant_name(const hbs_params& params, unsigned levels) {
  constexpr std::array designs{"LMS_W4", "LMS_W8", "XMSS_ROBUST", "XMSS_SIMPLE", "XMSS_SIMPLE_PRE"};
  constexpr std::array hashes{"SHA256", "SHAKE256", "GIMLI", "KECCAK800_22", "KECCAK800_12"};
  return std::string{designs.at((params.type >> 24) - HBS_VARIANT_FIRST_BYTE - 1)} + "-" +
         hashes.at((params.type >> 16 & 0xff) - 1) + "-H" + to_string(params.height * levels) +
         (levels > 1 ? "-D" + to_string(levels) : "");
}

std::string normalised(std::string_view text) {
  const auto first = text.find_first_not_of(' ');
  if (first == std::string_view::npos) return {};
  std::string out{text.substr(first, text.find_last_not_of(' ') + 1 - first)};
  for (char& c : out) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return out;
}

bool answers_to(const ParameterSet& set, const std::string& name) {
  const std::string full = set.name();
  return name == full || name == set.short_name() ||
         (set.experimental() && set.levels() == 1 && name == full + "-D1");
}

ParameterSet find(std::string_view name) {
  const std::string wanted = normalised(name);
  static const std::array lists{ParameterSet::standard_sets(), ParameterSet::experimental_sets()};
  for (const std::vector<ParameterSet>& list : lists) {
    for (const ParameterSet& set : list) {
      if (answers_to(set, wanted)) return set;
    }
  }
  throw Error{
      Failure::usage, "unknown parameter set " + in_quotes(std::string{name}),
      R"("hbsign params" lists the sets; examples are 15/4, 10/4,5/8 and XMSS-SHA2_10_256)"};
}

void add_hss_level(std::vector<hbs_params>& levels, std::string_view name) {
  const ParameterSet set = find(name);
  if (set.scheme() != Scheme::hss || set.experimental()) {
    throw Error{Failure::usage, set.name() + " cannot be a level of an HSS key",
                "put commas only between standard LMS sets; other names give their own levels"};
  }
  if (levels.size() == HBS_MAX_HSS_LEVELS) {
    throw Error{Failure::usage, "an HSS key has at most 8 levels", "use fewer, taller levels"};
  }
  // A child's seed is a hash of its parent's, so a weaker level would weaken all those below.
  if (!levels.empty() && (set.at(0).hash != levels[0].hash || set.at(0).n != levels[0].n)) {
    throw Error{Failure::usage, "the levels of this HSS key differ in their hash function",
                "use one function and one output size throughout; heights and W may differ"};
  }
  levels.push_back(set.at(0));
}

}  // namespace

ParameterSet ParameterSet::parse(std::string_view name) {
  if (name.find(',') == std::string_view::npos) return find(name);
  std::vector<hbs_params> levels;
  for (std::size_t start = 0; start <= name.size();) {
    const std::size_t end = std::min(name.find(',', start), name.size());
    add_hss_level(levels, name.substr(start, end - start));
    start = end + 1;
  }
  return ParameterSet{std::move(levels)};
}

std::string ParameterSet::name() const {
  const hbs_params& top = at(0);
  const bool uniform = std::ranges::all_of(levels_, [&](const hbs_params& level) {
    return level.type == top.type && level.ots_type == top.ots_type;
  });
  if (is_private_use(top.type) && uniform) return variant_name(top, levels());
  if (top.scheme != HBS_LMS) return xmss_name(top);
  std::string name;
  for (const hbs_params& level : levels_) {
    if (!name.empty()) name += ',';
    name += is_private_use(level.type) ? variant_name(level, 1) : lms_name(level);
  }
  return name;
}

std::optional<std::string> ParameterSet::short_name() const {
  if (scheme() != Scheme::hss || experimental()) return std::nullopt;
  std::string name;
  for (const hbs_params& level : levels_) {
    if (level.hash != &hbs_sha256 || level.n != 32) return std::nullopt;
    name += (name.empty() ? "" : ",") + to_string(level.height) + "/" + to_string(level.digit_bits);
  }
  return name;
}

}  // namespace hbsign::sign

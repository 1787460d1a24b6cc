#include "state/secret/legacy_key.hpp"

#include <algorithm>

#include "core/support/error.hpp"

namespace hbsign::state {
namespace {

Error not_a_key(const std::string& signer, const std::string& why) {
  return {Failure::usage, "this is not a private key of " + signer + ": " + why,
          "check the file and --from, and that it was copied in binary mode"};
}

Error spent() {
  return {Failure::exhausted, "this key has no signatures left to import",
          "create a successor with \"hbsign keygen\""};
}

bool all_are(ByteView bytes, std::uint8_t value) {
  return std::ranges::all_of(bytes, [value](std::uint8_t byte) { return byte == value; });
}

// One byte a level, top first: the LMS type in the high nibble, the LM-OTS type in the low one.
sign::ParameterSet hash_sigs_levels(const std::string& signer, ByteView codes) {
  constexpr std::uint8_t unused = 0xff;
  constexpr std::uint32_t last_sha256_type = 9;
  std::vector<hbs_params> levels;
  for (; !codes.empty() && codes[0] != unused; codes = codes.subspan(1)) {
    hbs_params level{};
    const std::uint32_t type = codes[0] >> 4U;
    if (type > last_sha256_type ||
        !hbs_params_find(HBS_LMS, type, codes[0] & 0xfU, nullptr, &level)) {
      throw not_a_key(signer, "it names an unknown parameter set");
    }
    levels.push_back(level);
  }
  if (levels.empty() || !all_are(codes, unused)) {
    throw not_a_key(signer, "its list of levels is malformed");
  }
  if (std::ranges::any_of(levels,
                          [&](const auto& one) { return one.height != levels[0].height; })) {
    throw Error{Failure::usage,
                "this key's levels differ in height, and with such keys hash-sigs can use a parent "
                "leaf twice",
                "replace it with a key from \"hbsign keygen\""};
  }
  return sign::ParameterSet{levels};
}

// OID, root, PUB_SEED; then OID, index, SK_SEED, SK_PRF, root, PUB_SEED. Nothing unless the file
// has that layout for `set`, whose index width is what tells XMSS from XMSS^MT.
std::optional<LegacyKey> as_xmss_key(ByteView file, const sign::ParameterSet& set) {
  const std::size_t n = set.node_size();
  const std::size_t public_size = set.public_key_size();
  const std::size_t index_size = hbs_index_size(&set.at(0));
  if (file.size() < public_size + 4 + index_size + 4 * n) return std::nullopt;
  const ByteView public_key = file.first(public_size);
  const ByteView secret = file.subspan(public_size + 4 + index_size, 4 * n);
  if (!std::ranges::equal(file.subspan(public_size, 4), public_key.first(4))) return std::nullopt;
  if (all_are(secret.first(2 * n), 0)) throw spent();
  if (!std::ranges::equal(secret.last(2 * n), public_key.last(2 * n))) return std::nullopt;

  Secret seed(secret.begin(), secret.begin() + static_cast<std::ptrdiff_t>(2 * n));
  seed.insert(seed.end(), secret.end() - static_cast<std::ptrdiff_t>(n), secret.end());
  return LegacyKey{"xmss-reference", set, std::move(seed),
                   read_big_endian(file.subspan(public_size + 4, index_size)),
                   to_bytes(public_key)};
}

// The next index in 8 bytes, 8 bytes of levels, SEED and I.
LegacyKey as_hash_sigs_key(const std::string& signer, ByteView key, ByteView public_key) {
  if (all_are(key.first(16), 0xff)) throw spent();
  return {signer, hash_sigs_levels(signer, key.subspan(8, 8)), Secret(key.begin() + 16, key.end()),
          read_big_endian(key.first(8)), to_bytes(public_key)};
}

// One tree of pyhsslms: the LMS and LM-OTS types, SEED, I and the next leaf. Nothing unless `tree`
// is exactly that. Its leaves derive as ours do. Its lower trees are random, and ours are not, so a
// key with more levels goes on at the top tree's next leaf, which has signed no lower tree yet.
std::optional<LegacyKey> as_pyhsslms_key(ByteView tree, std::uint64_t levels) {
  constexpr std::size_t types_size = 8;
  constexpr std::size_t leaf_size = 4;
  hbs_params top{};
  if (levels == 0 || levels > HBS_MAX_HSS_LEVELS || tree.size() < types_size ||
      !hbs_params_find(HBS_LMS, static_cast<std::uint32_t>(read_big_endian(tree.first(4))),
                       static_cast<std::uint32_t>(read_big_endian(tree.subspan(4, 4))), nullptr,
                       &top) ||
      tree.size() != types_size + top.n + HBS_LMS_ID_SIZE + leaf_size) {
    return std::nullopt;
  }
  const std::uint64_t leaf = read_big_endian(tree.last(leaf_size));
  const std::uint64_t below_top = (levels - 1) * top.height;
  if (leaf >> top.height != 0 || below_top >= 63 || leaf >> (63 - below_top) != 0) throw spent();
  return LegacyKey{"pyhsslms",
                   sign::ParameterSet{std::vector(levels, top)},
                   Secret(tree.begin() + types_size, tree.end() - leaf_size),
                   leaf << below_top,
                   {}};
}

}  // namespace

LegacyKey read_hash_sigs_key(ByteView file) {
  if (file.size() == 48) {
    throw Error{Failure::usage,
                "this is the 48-byte form of a hash-sigs key, which has two derivations that the "
                "file does not tell apart",
                "it cannot be imported; replace it with a key from \"hbsign keygen\""};
  }
  if (file.size() != 64) throw not_a_key("hash-sigs", "it is not 64 bytes long");
  return as_hash_sigs_key("hash-sigs", file, {});
}

// A hash-sigs key, and then its public key.
LegacyKey read_wolfboot_key(ByteView file) {
  if (file.size() != 124) throw not_a_key("wolfBoot", "it is not the 124 bytes of an LMS key");
  return as_hash_sigs_key("wolfBoot", file.first(64), file.subspan(64));
}

// The number of levels; then a mark and the top tree's size or, in older files, a count of
// signatures; then that tree. Tools that use one bare tree keep just the tree.
LegacyKey read_pyhsslms_key(ByteView file) {
  constexpr std::uint64_t mark = 0x11111111;
  std::optional<LegacyKey> key = as_pyhsslms_key(file, 1);
  if (!key && file.size() >= 12) {
    ByteView tree = file.subspan(8);
    if (read_big_endian(file.subspan(4, 4)) == mark) {
      tree =
          tree.subspan(4, std::min<std::uint64_t>(read_big_endian(tree.first(4)), tree.size() - 4));
    }
    key = as_pyhsslms_key(tree, read_big_endian(file.first(4)));
  }
  if (!key) throw not_a_key("pyhsslms", "it does not start with a whole tree of a known set");
  return std::move(*key);
}

LegacyKey read_xmss_reference_key(ByteView file, std::optional<Scheme> scheme) {
  if (file.size() < 4) throw not_a_key("xmss-reference", "it is too short");
  std::vector<LegacyKey> readings;
  for (const sign::ParameterSet& set : sign::ParameterSet::standard_sets()) {
    if (set.scheme() == Scheme::hss || (scheme && set.scheme() != scheme)) continue;
    if (set.at(0).type != read_big_endian(file.first(4))) continue;
    if (auto key = as_xmss_key(file, set)) readings.push_back(std::move(*key));
  }
  if (readings.empty()) {
    throw not_a_key("xmss-reference", "it does not hold a public key followed by its private key");
  }
  if (readings.size() > 1) {
    throw Error{Failure::usage, "this key could be XMSS or XMSS^MT",
                "say which with --scheme xmss or --scheme xmssmt"};
  }
  return std::move(readings[0]);
}

std::uint64_t first_safe_index(const LegacyKey& key, std::uint64_t margin) {
  const sign::ParameterSet& set = key.parameters;
  const std::uint64_t capacity = set.capacity();
  if (key.next_index >= capacity || margin >= capacity - key.next_index) throw spent();
  std::uint64_t first = key.next_index + margin;
  if (set.scheme() == Scheme::hss && first != 0) {
    const unsigned below_top = set.total_height() - set.height(0);
    if (below_top >= 63) throw spent();
    first = (((first - 1) >> below_top) + 1) << below_top;
  }
  if (first >= capacity) throw spent();
  return first;
}

}  // namespace hbsign::state

#include "formats/keys/public_key.hpp"

#include <array>

#include "core/sign/verification.hpp"
#include "core/support/error.hpp"
#include "core/support/message.hpp"

namespace hbsign::formats {
namespace {

// In the order of Scheme.
constexpr std::array scheme_names{"lms", "hss", "xmss", "xmssmt"};
constexpr std::array scheme_titles{"LMS", "HSS", "XMSS", "XMSS^MT"};

}  // namespace

std::string name_of(Scheme scheme) { return scheme_names.at(static_cast<std::size_t>(scheme)); }
std::string title_of(Scheme scheme) { return scheme_titles.at(static_cast<std::size_t>(scheme)); }

Scheme scheme_named(std::string_view name) {
  for (const Scheme scheme : {Scheme::lms, Scheme::hss, Scheme::xmss, Scheme::xmssmt}) {
    if (name == name_of(scheme)) return scheme;
  }
  throw Error{Failure::usage, "there is no scheme " + in_quotes(std::string{name}),
              "choose lms, hss, xmss or xmssmt"};
}

std::uint64_t hss_levels(const PublicKey& key) {
  if (key.bytes.size() < hss_prefix_size) return 0;
  return read_big_endian(ByteView{key.bytes}.first(hss_prefix_size));
}

std::optional<PublicKey> convert(const PublicKey& key, Scheme scheme) {
  if (key.scheme == scheme) return key;
  if (key.scheme == Scheme::lms && scheme == Scheme::hss) return with_hss_prefix(key);
  if (key.scheme == Scheme::hss && scheme == Scheme::lms && hss_levels(key) == 1) {
    return PublicKey{Scheme::lms, to_bytes(ByteView{key.bytes}.subspan(hss_prefix_size))};
  }
  return std::nullopt;
}

PublicKey convert_for(const PublicKey& key, Scheme scheme, const std::string& purpose) {
  if (std::optional<PublicKey> converted = convert(key, scheme)) return std::move(*converted);
  const std::string kind = key.scheme == Scheme::hss
                               ? "HSS with L = " + std::to_string(hss_levels(key))
                               : title_of(key.scheme);
  throw Error{Failure::usage,
              purpose + " needs an " + title_of(scheme) + " key" +
                  (scheme == Scheme::lms ? " with one level" : "") + ", but this key is " + kind,
              "use another key, or a format such as raw or image that takes every scheme"};
}

PublicKey with_hss_prefix(const PublicKey& key) {
  if (key.scheme != Scheme::lms) return key;
  return {Scheme::hss, concat({big_endian(1, hss_prefix_size), key.bytes})};
}

std::optional<hbs_params> standard_params(const PublicKey& key) {
  const hbs_key view = sign::key_view(key);
  hbs_key_info info{};
  if (hbs_key_parse(&view, nullptr, &info) != HBS_READY) return std::nullopt;
  return info.params;
}

bool is_cheap_counter_offset(const PublicKey& key, std::uint64_t offset) {
  const std::optional<hbs_params> params = standard_params(key);
  if (!params) return true;  // A research variant: no padding is known to help.

  // Before the message come I, q, D_MESG and C (RFC 8554, Section 4.5), or the function's number,
  // r, the root and the index (RFC 8391, Section 4.1.9).
  const std::size_t n = params->n;
  const std::size_t prefix =
      params->scheme == HBS_LMS ? HBS_LMS_ID_SIZE + 4 + 2 + n : params->prefix_size + 3 * n;
  // After it come one byte of padding and, in SHA-2, a length that takes an eighth of a block.
  const std::size_t block = params->hash->block_size;
  const bool sha2 = params->hash == &hbs_sha256 || params->hash == &hbs_sha512;
  const std::size_t padding = 1 + (sha2 ? block / 8 : 0);

  const std::size_t word = params->hash == &hbs_sha256 ? 4 : 8;
  return (prefix + offset + counter_size) % block == (block - padding) / word * word;
}

}  // namespace hbsign::formats

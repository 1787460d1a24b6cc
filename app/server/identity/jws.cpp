#include "app/server/identity/jws.hpp"

#include <nlohmann/json.hpp>

#include <cjose/base64.h>
#include <cjose/jwk.h>
#include <cjose/jws.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "core/support/shared_library.hpp"

namespace hbsign::app::server {
namespace {

constexpr SharedLibrary libcjose{"libcjose.so.0", "install it; Debian's package is libcjose0"};
#define CJOSE(name) LOADED(libcjose, name)

constexpr std::size_t least_rsa_bits = 2048;  // RFC 7518, Section 3.3.

struct Algorithm {
  const char* name;
  const char* key_type;
  std::optional<std::string> curve = {};
};

const Algorithm* algorithm_of(const Json& header) {
  static const std::array<Algorithm, 9> accepted{{{"RS256", "RSA"},
                                                  {"RS384", "RSA"},
                                                  {"RS512", "RSA"},
                                                  {"PS256", "RSA"},
                                                  {"PS384", "RSA"},
                                                  {"PS512", "RSA"},
                                                  {"ES256", "EC", "P-256"},
                                                  {"ES384", "EC", "P-384"},
                                                  {"ES512", "EC", "P-521"}}};
  for (const Algorithm& algorithm : accepted) {
    if (text_at(header, "alg") == algorithm.name) return &algorithm;
  }
  return nullptr;
}

// RFC 7515, Section 2: no padding and no spare bit, so that a token has one spelling. cjose is
// laxer.
bool is_base64url(std::string_view part) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  if (part.find_first_not_of(digits) != part.npos || part.size() % 4 == 1) return false;
  const std::size_t spare_bits = part.size() * 6 % 8;
  return part.empty() || digits.find(part.back()) % (std::size_t{1} << spare_bits) == 0;
}

// Null unless the part is a JSON object.
Json decoded_part(std::string_view part) {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  if (!is_base64url(part) ||
      !CJOSE(cjose_base64url_decode)(part.data(), part.size(), &bytes, &size, nullptr)) {
    return {};
  }
  const std::unique_ptr<void, void (*)(void*)> owner{bytes, std::free};
  return object_or_null({reinterpret_cast<const char*>(bytes), size});
}

}  // namespace

std::optional<Jws> Jws::read(const std::string& token) {
  if (std::ranges::count(token, '.') != 2) return std::nullopt;
  const std::size_t first = token.find('.');
  const std::size_t last = token.rfind('.');
  if (!is_base64url(token.substr(last + 1))) return std::nullopt;
  Jws jws;
  jws.token_ = token;
  jws.header_ = decoded_part(token.substr(0, first));
  jws.claims_ = decoded_part(token.substr(first + 1, last - first - 1));
  if (jws.header_.is_null() || jws.claims_.is_null()) return std::nullopt;
  return jws;
}

// We know no extension, so none may be critical (RFC 7515, Section 4.1.11).
bool Jws::has_usable_header() const {
  return algorithm_of(header_) != nullptr && member(header_, "crit").is_null();
}

bool Jws::names(const Json& key) const {
  return key.contains("kid") && member(header_, "kid") == member(key, "kid");
}

bool Jws::signed_by(const Json& key) const {
  if (!has_usable_header() || (header_.contains("kid") && key.contains("kid") && !names(key)))
    return false;
  const Algorithm& algorithm = *algorithm_of(header_);
  if (text_at(key, "kty") != algorithm.key_type || text_at(key, "crv") != algorithm.curve ||
      text_at(key, "alg").value_or(algorithm.name) != algorithm.name ||
      text_at(key, "use").value_or("sig") != "sig") {
    return false;
  }
  const std::string text = json_line(key);
  const std::unique_ptr<cjose_jwk_t, bool (*)(cjose_jwk_t*)> jwk{
      CJOSE(cjose_jwk_import)(text.data(), text.size(), nullptr), CJOSE(cjose_jwk_release)};
  const std::unique_ptr<cjose_jws_t, void (*)(cjose_jws_t*)> jws{
      CJOSE(cjose_jws_import)(token_.data(), token_.size(), nullptr), CJOSE(cjose_jws_release)};
  return jwk && jws &&
         (algorithm.curve || CJOSE(cjose_jwk_get_keysize)(jwk.get(), nullptr) >= least_rsa_bits) &&
         CJOSE(cjose_jws_verify)(jws.get(), jwk.get(), nullptr);
}

void require_jose() { CJOSE(cjose_jws_verify); }

}  // namespace hbsign::app::server

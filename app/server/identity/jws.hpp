// A compact JSON Web Signature (RFC 7515), read and checked by cjose.
#pragma once

#include <nlohmann/json.hpp>

#include "core/support/json.hpp"

namespace hbsign::app::server {

// NOLINTNEXTLINE(bugprone-exception-escape): it sees a throw in Json's move that cannot be reached.
class Jws {
 public:
  // Nothing unless `token` is one, with a JSON object for its payload.
  static std::optional<Jws> read(const std::string& token);

  // Anyone's word until signed_by() says otherwise.
  const Json& claims() const { return claims_; }

  // Whether the header's "kid" names this JSON Web Key.
  bool names(const Json& key) const;

  // Only RSA and ECDSA count, in an algorithm that fits the key. A key in the header is ignored,
  // and so is one with another "kid".
  bool signed_by(const Json& key) const;

  bool has_usable_header() const;

 private:
  std::string token_;
  Json header_;
  Json claims_;
};

// Throws Error if cjose is missing.
void require_jose();

}  // namespace hbsign::app::server

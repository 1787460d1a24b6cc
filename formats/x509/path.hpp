// Asks libcrypto for a valid path from a certificate to a trusted root.
#pragma once

#include <openssl/provider.h>

#include <set>

#include "formats/codec/asn1.hpp"
#include "formats/x509/trust.hpp"

namespace hbsign::formats {

// Anyone can enclose certificates, and each may cost a path of signatures.
inline constexpr std::size_t max_enclosed_certificates = 32;

// Whether it has 112 bits against collisions, as a path needs. False for null.
bool is_strong_digest(const EVP_MD* digest);

struct Path {
  std::optional<PublicKey> issuer_key;  // Of the first certificate, if it is a hash-based key.
  std::set<Bytes> certificates = {};
  Facts facts = {};
};

// It has a library context of its own, with our provider built in, so nothing else in the process
// pays for that, and no configuration file has a say. Borrows `trust`.
class PathValidator {
 public:
  PathValidator(const Trust& trust, Purpose purpose);

  const Trust& trust() const { return trust_; }

  // `enclosed` may help to build the path, but are not trusted. Throws Error (invalid).
  Path validate(ByteView certificate, const std::vector<Bytes>& enclosed) const;

 private:
  asn1::Owned<X509> load_certificate(ByteView der) const;
  void check_lists_of(const X509* issuer) const;

  const Trust& trust_;
  Purpose purpose_;
  asn1::Owned<OSSL_LIB_CTX> library_;
  std::vector<asn1::Owned<OSSL_PROVIDER>> providers_;
  asn1::Owned<X509_STORE> store_;
  std::vector<asn1::Owned<X509_CRL>> lists_;  // All differ, and none supersedes another.
};

}  // namespace hbsign::formats

// The Extensions (RFC 5280, Section 4.2) of what is to be signed, as DER. Each function throws
// Error for what RFC 5280 or RFC 9802 forbids.
#pragma once

#include <openssl/x509v3.h>

#include "formats/x509/certificate.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {

struct CertificateExtensions {
  Bytes der;
  bool make_a_ca;
};

// `issuer` is null for a self-signed certificate.
CertificateExtensions certificate_extensions(const X509_PUBKEY* key, X509* issuer,
                                             const CertificateFields& fields);
Bytes request_extensions(const std::vector<std::string>& texts);  // Empty if there are none.
Bytes list_extensions(X509* issuer, const BIGNUM* number);

void free_extensions(X509_EXTENSIONS* list);

}  // namespace hbsign::formats

// Builds certificates and revocation lists (RFC 5280) and requests (RFC 2986) by RFC 9802, up to
// the signature. Every function throws Error for what must not be signed.
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "core/support/public_key.hpp"

namespace hbsign::formats {

inline constexpr std::size_t max_certificate_size = 1 << 20;

struct CertificateFields {
  // "CN=Root,O=Example" (RFC 4514), "/O=Example/CN=Root", or a common name alone.
  std::optional<std::string> subject;
  Bytes serial;  // Big-endian, unsigned.
  std::time_t not_before = 0;
  std::time_t not_after = 0;
  bool ca = false;
  std::optional<std::uint64_t> path_length;
  // "name=value", as for `openssl req -addext`. One may replace a default of the same kind.
  std::vector<std::string> extensions;
};

// Certificates and lists are DER.
struct ListFields {
  std::optional<Bytes> previous;  // Its entries are carried forward, and its number is raised.
  std::vector<Bytes> revoked;     // Certificates to add.
  std::time_t this_update = 0;
  std::time_t next_update = 0;
};

// Each function named after a body gives the DER that is to be signed.
Bytes self_signed_body(const PublicKey& key, const CertificateFields& fields);
Bytes request_body(const PublicKey& key, const std::string& subject,
                   const std::vector<std::string>& extensions);

// `issuer` must be a CA certificate of `key`. Of `request`, only the key and, unless `fields` has
// one, the subject are taken. The caller has checked its signature. Both are DER.
Bytes issued_body(const PublicKey& key, ByteView issuer, ByteView request,
                  const CertificateFields& fields);

// The same for a key that has signed no request: a classical one, or any that read_public_key()
// takes. Nothing shows that the subject holds its private key.
Bytes issued_body_for_key(const PublicKey& key, ByteView issuer, ByteView subject_key_file,
                          std::optional<Scheme> scheme, const CertificateFields& fields);

// The previous list and the revoked certificates must be this issuer's.
Bytes revocation_list_body(const PublicKey& key, ByteView issuer, const ListFields& fields);

// Why no valid path could hold the certificate with this body, such as "an extension is malformed".
std::optional<std::string> flaw_for_paths(ByteView body);

std::string subject_of(ByteView certificate);  // Which must be well formed.

// The date on which the certificate `issuer` expires, if that is before `time`.
std::optional<std::string> issuer_expiry_before(ByteView issuer, std::time_t time);

struct RequestSummary {
  // If set, the request's signature is hash-based and still unchecked. A classical one is good.
  std::optional<PublicKey> hash_based_key;
  bool asks_for_extensions;
  std::string subject;
};
RequestSummary examine_request(ByteView der);

// "2030-01-31" or "2030-01-31T12:00:00Z".
std::time_t parse_time(const std::string& text);

}  // namespace hbsign::formats

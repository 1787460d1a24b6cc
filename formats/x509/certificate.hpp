// Builds certificates and revocation lists (RFC 5280) and requests (RFC 2986) by RFC 9802, up to
// the signature. Every function throws Error for what must not be signed.
#pragma once

#include <ctime>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/support/public_key.hpp"

namespace hbsign::formats {

inline constexpr std::size_t max_certificate_size = 1 << 20;

// How long certificates last by default.
inline constexpr std::time_t seconds_per_day = 24 * 60 * 60;
inline constexpr std::time_t root_days = 7305;
inline constexpr std::time_t ca_days = 3653;
inline constexpr std::time_t leaf_days = 365;
inline constexpr std::time_t last_second_of9999 = 253402300799;  // It stands for "never".

struct CertificateFields {
  // "CN=Root,O=Example" (RFC 4514), "/O=Example/CN=Root", or a common name alone.
  std::optional<std::string> subject;
  Bytes serial;  // Big-endian, unsigned.
  std::time_t not_before = 0;
  std::optional<std::time_t> not_after;  // Or else the default, cut short at the issuer's end.
  std::time_t most_default_days = root_days;
  bool ca = false;
  bool never_ca = false;  // Not even by an extension.
  std::optional<std::uint64_t> path_length;
  // "name=value", as for `openssl req -addext`. One may replace a default of the same kind.
  std::vector<std::string> extensions;
};

// Certificates and lists are DER.
struct ListFields {
  std::optional<Bytes> previous;  // Its entries are carried forward, and its number is raised.
  bool previous_is_body = false;  // It has no signature to check, so the caller vouches for it.
  std::vector<Bytes> revoked;     // Certificates to add.
  std::time_t this_update = 0;
  std::time_t next_update = 0;
};

// Each function named after a body gives the DER that is to be signed.
Bytes self_signed_body(const PublicKey& key, const CertificateFields& fields);
Bytes request_body(const PublicKey& key, const std::string& subject,
                   const std::vector<std::string>& extensions);

// Whose key is to be certified: either of these.
struct Applicant {
  // DER. Its signature is checked, and only its key and its subject are taken.
  Bytes request = {};
  // A classical key, or any that read_public_key() takes. Nothing shows who holds it.
  Bytes key_file = {};
  std::optional<Scheme> scheme = {};
};

// `issuer` must be a CA certificate of `key`, in DER.
Bytes issued_body(const PublicKey& key, ByteView issuer, const Applicant& applicant,
                  const CertificateFields& fields);

// The previous list and the revoked certificates must be this issuer's.
Bytes revocation_list_body(const PublicKey& key, ByteView issuer, const ListFields& fields);

// What may surprise in the certificate with this body, though it is what the issuer asked for.
// `issuer` and `request` are empty where there is none.
std::vector<std::string> doubts_about(ByteView body, ByteView issuer, ByteView request);

struct ListSummary {
  std::string issuer;
  std::pair<std::size_t, Bytes> number;  // With its size first, so that numbers compare.
  std::set<std::string> revoked;         // Serial numbers.
};

// Each gives nothing for a body of another kind.
std::optional<ListSummary> examine_list(ByteView body);
std::optional<std::string> serial_in(ByteView body);

std::string subject_of(ByteView der);  // Of a certificate or request.

// "2030-01-31" or "2030-01-31T12:00:00Z".
std::time_t parse_time(const std::string& text);

}  // namespace hbsign::formats

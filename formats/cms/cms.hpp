// CMS SignedData (RFC 5652) with HSS (RFC 9708).
#pragma once

#include "formats/reading.hpp"

namespace hbsign::formats {

// The attribute that carries a tuning counter: randomNonce of PKCS #9.
inline constexpr const char* random_nonce_oid = "1.2.840.113549.1.9.25.3";

// A signature with signed attributes. It names its key by issuer and serial number if it encloses
// a certificate, and otherwise by subject key identifier.
Envelope make_cms_envelope(const Source& content, const EnvelopeOptions& options);

// Reads BER, DER or PEM, with or without signed attributes.
Container open_cms(const Source& file, Scheme, const ContentFile& content);
bool looks_like_cms(ByteView start);

// The certificates and revocation lists inside, as DER. Throws Error.
std::vector<Bytes> enclosed_in_cms(const Source& file);

// Its signer may also be a classical one.
class PathValidator;
Verified verify_certified_cms(const PathValidator& validator, const Source& file,
                              const VerifyOptions& options);

// RFC 9708, Section 5: content is digested with the hash function of the key's tree.
// This is its name for digest_of().
const char* content_hash_of(const PublicKey& key);

}  // namespace hbsign::formats

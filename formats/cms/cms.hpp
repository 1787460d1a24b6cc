// CMS SignedData (RFC 5652) with HSS (RFC 9708).
#pragma once

#include "formats/reading.hpp"

namespace hbsign::formats {

// The attribute that carries a tuning counter: randomNonce of PKCS #9.
inline constexpr const char* random_nonce_oid = "1.2.840.113549.1.9.25.3";

// RFC 5652, Section 5.4: attributes are signed as a SET, but carried under the tag [0].
inline constexpr std::uint8_t signed_attributes_tag = 0xa0;

// A signature with signed attributes. It names its key by issuer and serial number if it encloses
// a certificate, and otherwise by subject key identifier.
std::unique_ptr<Envelope> make_cms_envelope(const Source& content, const EnvelopeOptions& options);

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
enum class ContentHash { sha256, shake256 };
ContentHash content_hash_of(const PublicKey& key);

// The first `size` bytes of the digest, or all that there is.
Bytes digest_content(ContentHash hash, std::size_t size, const Stream& content);

}  // namespace hbsign::formats

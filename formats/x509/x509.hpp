// Reads certificates and revocation lists (RFC 5280) and requests (RFC 2986) by RFC 9802.
#pragma once

#include <ctime>

#include "formats/codec/asn1.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {

// `body` is the part that is to be signed, as certificate.hpp makes it.
Envelope make_x509_envelope(const Source& body, const EnvelopeOptions& options);

// Any of the three with a hash-based signature, as DER or PEM. Throws Error.
Container open_x509(const Source& file, Scheme, const ContentFile&);
Verified verify_x509(Format, const PublicKey& key, const Source& file, const VerifyOptions&);

// Whether `der` is one of them, whatever its algorithms.
bool is_x509(ByteView der);

// Throws Error beyond max_certificate_size.
Bytes read_x509_file(const Source& file);

// `der` may end in OpenSSL's trust settings. The first gives null for what is no certificate. The
// second throws Error, and leaves the settings out.
asn1::Owned<X509> decode_certificate(ByteView der);
Bytes bare_certificate(ByteView der);
asn1::Owned<X509_REQ> decode_request(ByteView der);  // These two give null for anything else.
asn1::Owned<X509_CRL> decode_list(ByteView der);
void free_certificates(STACK_OF(X509) * certificates);

// libcrypto reads a body only as part of a whole certificate, request or list.
Bytes with_blank_signature(ByteView body);

// Throws Error unless `der` is a CA certificate of `key` with this bit of keyUsage.
asn1::Owned<X509> decode_issuer(ByteView der, const PublicKey& key, std::uint32_t usage);

// These two give DER. For a name's text, see CertificateFields::subject; bad text throws Error.
Bytes parse_name(const std::string& text);
Bytes encode_time(std::time_t time);

std::optional<PublicKey> key_in(const X509* certificate);  // Nothing if it is a classical one.
asn1::Owned<BIGNUM> number_of(const X509_CRL* list);       // Null if it has none.

// For reports and messages.
Facts certificate_facts(X509* certificate);
std::string title_of(const X509* certificate);  // `the certificate of "CN=A"`.
std::string name_text(const X509_NAME* name);   // Leaves UTF-8 as it is. Throws Error.
std::string serial_text(const ASN1_INTEGER* serial);
std::vector<std::string> revoked_serials(X509_CRL* list);
std::string key_kind(const X509_PUBKEY* info);
std::string time_text(const ASN1_TIME* time);
std::string time_text(const std::tm& parts);

}  // namespace hbsign::formats

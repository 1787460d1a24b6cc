// Reads certificates (RFC 5280) and certification requests (RFC 2986) by RFC 9802.
#pragma once

#include "formats/envelope.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {

// `body` is the part that is to be signed, as certificate.hpp makes it.
std::unique_ptr<Envelope> make_x509_envelope(const Source& body, const EnvelopeOptions& options);

// A certificate or a request with a hash-based signature, as DER or PEM. Throws Error.
Container open_x509(const Source& file, Scheme, const ContentFile&);
Verified verify_x509(Format, const PublicKey& key, const Source& file, const Policy&);

// Whether `der` is a certificate or a request, whatever its algorithms.
bool is_x509(ByteView der);

}  // namespace hbsign::formats

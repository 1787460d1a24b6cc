// Reads certificates (RFC 5280) and certification requests (RFC 2986) by RFC 9802.
#pragma once

#include "formats/claim.hpp"

namespace hbsign::formats {

inline constexpr std::size_t max_certificate_size = 1 << 20;

// A certificate or a request with a hash-based signature, as DER or PEM. Throws Error.
Container open_x509(const Source& file);

// For a verdict on a file that open_x509() has read; an audit counts its signature all the same.
// Throws Error.
void refuse_der_with_pem_inside(const Source& file);

// Whether `der` is a certificate or a request, whatever its algorithms.
bool is_x509(ByteView der);

}  // namespace hbsign::formats

// COSE (RFC 9052) with HSS (RFC 8778).
#pragma once

#include "formats/reading.hpp"

namespace hbsign::formats {

// A tagged COSE_Sign1 that carries `content`, unless it is detached.
Envelope make_cose_envelope(const Source& content, const EnvelopeOptions& options);

// Reads COSE_Sign1 or COSE_Sign, tagged or not.
Container open_cose(const Source& file, Scheme, const ContentFile& content);
bool looks_like_cose(ByteView start);

// COSE_Key. Throws Error.
PublicKey read_cose_key(ByteView bytes);
bool looks_like_cose_key(ByteView start);

}  // namespace hbsign::formats

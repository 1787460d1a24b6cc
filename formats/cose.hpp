// COSE (RFC 9052) with HSS (RFC 8778).
#pragma once

#include "formats/claim.hpp"
#include "formats/envelope.hpp"

namespace hbsign::formats {

// A tagged COSE_Sign1 that carries `content`.
std::unique_ptr<Envelope> make_cose_envelope(const Source& content, const EnvelopeOptions& options);

// Reads COSE_Sign1 or COSE_Sign, tagged or not. `content` is needed if the payload is detached, and
// otherwise must equal the payload unless it is null. Throws Error.
Container open_cose(const Source& file, const ContentFile& content);
bool looks_like_cose(ByteView start);

// COSE_Key. Both throw Error.
Bytes to_cose_key(const PublicKey& key);
PublicKey read_cose_key(ByteView bytes);
bool looks_like_cose_key(ByteView start);

}  // namespace hbsign::formats

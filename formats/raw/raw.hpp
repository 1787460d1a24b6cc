// Exactly the RFCs' bytes, in a file beside the one that they sign.
#pragma once

#include "core/sign/verification.hpp"
#include "formats/envelope.hpp"
#include "formats/verify.hpp"

namespace hbsign::formats {

Envelope make_raw_envelope(const Source& content, const EnvelopeOptions& options);
Container open_raw(const Source& file, Scheme scheme, const ContentFile& content);

// What else a raw or lms signature on `content` would be valid as.
OtherUses other_uses_of(const Source& content, const EnvelopeOptions& options);

struct Reading {
  Scheme scheme;
  sign::SignatureFacts facts;
};

// Each way in which `signature` is well-formed, for `key` or else for any key. LMS signatures name
// their sets. Those of XMSS do not, and fit every standard set of their size.
std::vector<Reading> readings_of(ByteView signature, const std::vector<Scheme>& schemes,
                                 const std::optional<PublicKey>& key);

}  // namespace hbsign::formats

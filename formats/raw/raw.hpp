// Exactly the RFCs' bytes, in a file beside the one that they sign.
#pragma once

#include "formats/reading.hpp"

namespace hbsign::formats {

std::unique_ptr<Envelope> make_raw_envelope(const Source& content, const EnvelopeOptions& options);
Container open_raw(const Source& file, Scheme scheme, const ContentFile& content);

}  // namespace hbsign::formats

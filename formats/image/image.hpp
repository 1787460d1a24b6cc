// Firmware images in MCUboot's layout. They are built here, and parsed only by core/verify.
#pragma once

#include "formats/reading.hpp"
#include "hbs/image.h"

namespace hbsign::formats {

inline constexpr std::uint64_t max_image_input = std::uint64_t{UINT32_MAX} + UINT16_MAX;

// See check_content_size().
void check_firmware_size(const Source& content, const FormatOptions& options);

void check_mcuboot_key(const PublicKey& key);

std::unique_ptr<Envelope> make_image_envelope(const Source& content,
                                              const EnvelopeOptions& options);

std::string version_text(const hbs_image_version& version);

bool looks_like_image(ByteView start);

// What the image's trailer says that it is. Throws Error if it is malformed or has no signature.
Format image_format_of(const Source& file);

// For describing an image. The verdict is the device verifier's, through verify_image().
Container open_image(const Source& file, Scheme, const ContentFile&);
Verified verify_image(Format format, const PublicKey& key, const Source& file,
                      const Policy& policy);

}  // namespace hbsign::formats

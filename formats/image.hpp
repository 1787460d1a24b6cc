// Firmware images in MCUboot's layout. They are built here, and parsed only by core/verify.
#pragma once

#include "formats/claim.hpp"
#include "formats/envelope.hpp"
#include "hbs/image.h"

namespace hbsign::formats {

inline constexpr std::uint16_t default_header_size = 512;

// See check_content_size().
void check_firmware_size(const Source& content, const ImageOptions& options);

// For Format::image and Format::mcuboot_lms.
std::unique_ptr<Envelope> make_image_envelope(const Source& content,
                                              const EnvelopeOptions& options);

bool looks_like_image(ByteView start);

// What the image's trailer says that it is. Throws Error if it is malformed or has no signature.
Format image_format_of(const Source& file);

// For describing an image; a verdict comes from ImageCheck. Borrows `file`. Throws Error.
Container open_image(const Source& file);

// One run of the device's image verifier on a file.
class ImageCheck {
 public:
  // `format` is image or mcuboot_lms. Throws Error if the file cannot be read.
  ImageCheck(const Source& file, Format format, PublicKey key, std::uint32_t min_security_counter,
             const hbs_options* options);
  ImageCheck(const ImageCheck&) = delete;  // The verifier points into this object.
  ImageCheck& operator=(const ImageCheck&) = delete;

  hbs_verdict verdict() const { return verdict_; }
  const hbs_verifier& verifier() const { return verifier_; }

  // These come from the bytes that were hashed, and mean something only if the signature is good.
  std::uint32_t security_counter() const { return info_.security_counter; }
  Facts facts() const;

 private:
  PublicKey key_;
  Bytes signature_;
  hbs_verifier verifier_{};
  hbs_image_info info_{};
  hbs_verdict verdict_{};
};

}  // namespace hbsign::formats

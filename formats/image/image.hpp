// Firmware images in MCUboot's layout. They are built here, and verified only by core/verify.
#pragma once

#include "formats/codec/fields.hpp"
#include "formats/image/firmware.hpp"
#include "hbs/image.h"

namespace hbsign::formats {

inline constexpr std::uint64_t max_image_input = std::uint64_t{UINT32_MAX} + UINT16_MAX;

// The keys that fit.
void check_mcuboot_key(const PublicKey& key, const std::string& params);
void check_infineon_key(const PublicKey& key, const std::string& params);

// Writing.
std::unique_ptr<Envelope> make_image_envelope(const Source& content,
                                              const EnvelopeOptions& options);
std::unique_ptr<Envelope> make_added_signature(const Source& image, const EnvelopeOptions& options);
std::size_t header_size_of(const FormatOptions& options);

// A kind of entry that carries a hash-based signature. All but the format image sign the SHA-256
// of the signed bytes.
struct SignatureType {
  std::uint16_t type;
  Format format;
  Scheme scheme;
};
inline constexpr SignatureType signature_types[] = {
    {HBS_TLV_SIGNATURE(HBS_LMS), Format::image, Scheme::lms},
    {HBS_TLV_SIGNATURE(HBS_HSS), Format::image, Scheme::hss},
    {HBS_TLV_SIGNATURE(HBS_XMSS), Format::image, Scheme::xmss},
    {HBS_TLV_SIGNATURE(HBS_XMSSMT), Format::image, Scheme::xmssmt},
    {HBS_TLV_MCUBOOT_LMS, Format::mcuboot_lms, Scheme::lms},
    {HBS_TLV_INFINEON_LMS, Format::infineon, Scheme::lms},
    {HBS_TLV_INFINEON_XMSS, Format::infineon, Scheme::xmss}};

// A key's hash and then its signature, which end the unprotected area.
class SignatureEntries {
 public:
  explicit SignatureEntries(const EnvelopeOptions& options);

  const PublicKey& key() const { return key_; }  // In the encoding of the image's signature.
  Bytes encode(ByteView signature) const;

  // The size of an area that has `others` bytes before these. Throws Error if it is too large.
  std::size_t area_size(std::size_t others) const;

 private:
  Format format_;
  PublicKey key_;
  std::size_t signature_size_;
};

// What MCUboot keeps at the end of a slot to swap it: three words for each of 128 sectors, four
// flags and a magic, each as wide as the flash's alignment.
constexpr std::uint64_t slot_trailer_size(std::uint64_t alignment = 8) {
  return (3 * 128 + 4) * alignment + std::max<std::uint64_t>(16, alignment);
}
// The flash's alignment, if the file ends in the magic of that trailer.
std::optional<std::uint64_t> trailer_alignment(const Source& image);
// Whether anything but blank flash and a fresh trailer follows the image.
bool has_data_after_image(const Source& file);
std::optional<Error> trailer_warning(const EnvelopeOptions& options, std::uint64_t image_size);

// Reading.
struct ImageLayout {
  hbs_image_info info;
  hbs_image_trailer trailer;
};
ImageLayout parse_image(const Source& file);  // Throws Error (invalid).
Bytes read_span(const Source& file, hbs_image_span span);
std::string version_text(const hbs_image_version& version);

bool looks_like_image(ByteView start);

// That of its first signature. Throws Error if it is malformed or has none.
Format image_format_of(const Source& file);

// For describing an image. The verdict is the device verifier's, through verify_image().
Container open_image(const Source& file, Scheme, const ContentFile&);
Verified verify_image(Format format, const PublicKey& key, const Source& file,
                      const Policy& policy);

}  // namespace hbsign::formats

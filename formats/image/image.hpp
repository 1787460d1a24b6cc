// Firmware images in MCUboot's layout. They are built here, and verified only by core/verify.
#pragma once

#include "formats/codec/fields.hpp"
#include "formats/firmware/firmware_files.hpp"
#include "formats/firmware/flashing.hpp"
#include "hbs/image.h"

namespace hbsign::formats {

inline constexpr std::uint64_t max_image_input = std::uint64_t{UINT32_MAX} + UINT16_MAX;

// A protected entry that only the host reads: the u32 address of the header in flash.
inline constexpr std::uint16_t flash_address_entry = 0x48b0;

// Whether an entry of this type is the user's to define: MCUboot leaves it to vendors, and neither
// Infineon nor hbsign has taken it.
constexpr bool is_custom_entry(std::uint16_t type) {
  return type >= 0xa0 && type != 0xffff && (type < 0x100 || type > 0x105) &&
         (type < 0x48a0 || type > 0x48ff);
}

// The keys that fit.
void check_mcuboot_key(const PublicKey& key, const std::string& params);
void check_infineon_key(const PublicKey& key, const std::string& params);

// Writing.
Envelope make_image_envelope(const Source& content, const EnvelopeOptions& options);
Envelope make_added_signature(const Source& image, const EnvelopeOptions& options);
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

// A key or its hash, and then its signature, which end the unprotected area.
class SignatureEntries {
 public:
  explicit SignatureEntries(const EnvelopeOptions& options);

  const PublicKey& key() const { return key_; }  // In the encoding of the image's signature.
  Bytes encode(ByteView signature) const;
  std::size_t signature_size() const { return signature_size_ - dropped_prefix(); }

  // The size of an area that has `others` bytes before these. Throws Error if it is too large.
  std::size_t area_size(std::size_t others) const;

 private:
  std::size_t dropped_prefix() const { return key_.scheme == Scheme::lms ? hss_prefix_size : 0; }

  Format format_;
  PublicKey key_;
  std::size_t signature_size_;
  bool embeds_key_;
};

// The slot around an image. These two throw Error unless the image may end at `end`.
void check_room_for_trailer(const EnvelopeOptions& options, std::uint64_t end);
// `slot` holds the image, which has ended at `old_end`, and something after it.
void check_room_in_slot(const Source& slot, std::uint64_t old_end, std::uint64_t end,
                        const FormatOptions& given);
// Whether anything but blank flash and a fresh trailer follows the image.
bool has_data_after_image(const Source& file);
// Whether the file goes on for more than a sector after the image, and ends in no trailer.
bool reaches_far_past_image(const Source& file);

// Runs a call of the C verifier on `file`, and then throws what a read has thrown.
void with_image_source(const Source& file,
                       const std::function<void(const hbs_image_source&)>& call);

struct ImageEntry {
  std::uint16_t type;
  Bytes value;

  const SignatureType* hash_based() const;  // Null unless it is such a signature.
  std::string algorithm() const;            // Empty unless it is a signature of any kind.
  const char* hash_function() const;        // Null unless it is the hash of the signed bytes.
};

struct ImageLayout {
  hbs_image_info info;
  std::vector<ImageEntry> protected_entries;
  std::vector<ImageEntry> unprotected_entries;
  std::uint64_t end;

  std::optional<std::uint64_t> signed_address() const;
  bool is_flagged_encrypted() const { return (info.flags & (0x04 | 0x08)) != 0; }
};

// These three throw Error (invalid). `key` is a signer's, whose set need not be a standard one.
ImageLayout parse_image(const Source& file);
void check_unprotected_entries(const std::vector<ImageEntry>& entries, const PublicKey& key);
void check_unprotected_size(std::size_t area_size, std::size_t signature_size);

// Whether the image states a hash of its signed bytes, and each one that it states is right.
bool has_its_hashes(const Source& image, const ImageLayout& layout);

// The signatures of an encrypted image cover its plain text. This gives such an image with the body
// of its clear twin, and null for any other. Throws Error (invalid) without the right twin.
std::shared_ptr<const Source> in_clear(const Source& image, const ImageLayout& layout,
                                       const ContentFile& twin);
inline Error needless_twin() {
  return {Failure::usage, "the image is not encrypted", "leave out --plain"};
}

std::string version_text(const hbs_image_version& version);

bool looks_like_image(ByteView start);

// That of its first signature. Throws Error if it is malformed or has none.
Format image_format_of(const Source& file);

// For describing an image. The verdict is the device verifier's, through verify_image().
Container open_image(const Source& file, Scheme, const ContentFile&);
Verified verify_image(Format format, const PublicKey& key, const Source& file,
                      const VerifyOptions& options);

}  // namespace hbsign::formats

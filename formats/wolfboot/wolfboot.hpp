// wolfBoot's images: a header of a size that is compiled into the loader, and then the firmware.
//
//   "WOLF" | u32 firmware size | entries | digest | signature | 0xff ... | firmware
//   <--------------- hashed ------------>                                <-hashed->
#pragma once

#include "formats/codec/fields.hpp"
#include "formats/firmware/firmware_files.hpp"
#include "formats/firmware/flashing.hpp"

namespace hbsign::formats {
namespace wolfboot {

inline constexpr std::string_view magic = "WOLF";
inline constexpr std::size_t first_entry = 8;
inline constexpr std::uint64_t max_header_size = 1 << 20;

enum Tag : std::uint16_t {
  version = 0x01,
  timestamp = 0x02,
  image_type = 0x04,  // The algorithm in the high byte, and the partition in the low nibble.
  key_hash = 0x10,
  second_type = 0x11,  // Of a hybrid image.
  second_key_hash = 0x12,
  signature = 0x20,
  policy_signature = 0x21,  // For a TPM.
  second_signature = 0x22,
  first_custom = 0x30,
};

enum Algorithm : std::uint8_t { hss = 0x09, xmss = 0x0a };

struct Digest {
  std::uint16_t tag;
  std::string_view hash;
};
inline constexpr Digest digests[] = {{0x03, "sha256"}, {0x14, "sha384"}, {0x13, "sha3-384"}};

}  // namespace wolfboot

void check_wolfboot_key(const PublicKey& key, const std::string& params);
Envelope make_wolfboot_envelope(const Source& content, const EnvelopeOptions& options);

bool looks_like_wolfboot(ByteView start);
Container open_wolfboot(const Source& file, Scheme scheme, const ContentFile&);
Verified verify_wolfboot(Format, const PublicKey& key, const Source& file,
                         const VerifyOptions& options);

}  // namespace hbsign::formats

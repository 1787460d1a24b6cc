// Intel HEX, by Intel's Hexadecimal Object File Format Specification.
#pragma once

#include "core/support/stream.hpp"

namespace hbsign::formats {

// From the lowest address to the highest. An image also has a header and a signature.
inline constexpr std::uint64_t max_hex_span = 32 << 20;
inline constexpr std::uint64_t max_hex_image_span = max_hex_span + (2 << 20);
inline constexpr std::size_t sample_size = 64 << 10;  // How much of a file shows its kind.
inline constexpr std::uint8_t erased_flash = 0xff;

// Whether `file` starts as text with a line that begins like a record. Such a file is never taken
// for a raw binary, however broken the rest of it is.
bool looks_like_intel_hex(const Source& file);

// Whether a whole record with a right checksum stands anywhere in `text`.
bool has_intel_hex_record(std::string_view text);
bool has_intel_hex_record(const Source& file);

// Whether several records start a line, and others stand behind an escape, a blank or a record.
// Some tools pass over those, and take what is left for the whole file.
bool has_skippable_records(const Source& file);

// Throws Error if `file` is Intel HEX of more than 256 MiB.
void check_hex_size(const Source& file);

// Addresses that no record fills.
struct Gap {
  std::uint64_t first;
  std::uint64_t end;
};

struct HexMemory {
  std::uint64_t address;
  Bytes bytes;               // With 0xff in the gaps.
  std::vector<Gap> gaps;     // Those of 256 bytes or more, in order.
  bool address_is_doubtful;  // Other tools find these bytes at another address.
};

// Throws Error, naming the line, for anything damaged or contradictory.
HexMemory read_intel_hex(const Source& file, std::uint64_t max_span);

// Spells `bytes` from `address` on, but for those in `gaps`. They must end below 2^32.
void write_intel_hex(const Stream& bytes, std::uint64_t address, std::span<const Gap> gaps,
                     const Sink& out);

std::string address_text(std::uint64_t address);

}  // namespace hbsign::formats

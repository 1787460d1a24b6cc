// Intel HEX, by Intel's Hexadecimal Object File Format Specification.
#pragma once

#include "core/support/stream.hpp"

namespace hbsign::formats {

inline constexpr std::uint64_t max_hex_span = 32 << 20;
inline constexpr std::size_t sample_size = 64 << 10;  // How much of a file shows its kind.
inline constexpr std::uint8_t erased_flash = 0xff;

// Whether `file` starts as text with a line that begins like a record. Such a file is never taken
// for a raw binary, however broken the rest of it is.
bool looks_like_intel_hex(const Source& file);

// Whether a whole record with a right checksum stands anywhere in `text`.
bool has_intel_hex_record(std::string_view text);

// The memory from the lowest address that has data to the highest, with 0xff in the gaps.
// Throws Error, naming the line, for anything damaged or contradictory.
Bytes read_intel_hex(const Source& file);

}  // namespace hbsign::formats

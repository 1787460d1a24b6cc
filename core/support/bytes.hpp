// Byte strings and their two spellings in the RFCs: big-endian integers and hexadecimal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hbsign {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

ByteView bytes_of(std::string_view text);
std::string_view text_of(ByteView bytes);
Bytes to_bytes(ByteView bytes);

void append(Bytes& out, ByteView more);

using Parts = std::initializer_list<ByteView>;
Bytes concat(Parts parts);  // What the RFCs write as a || b || c.

// Appends `value` in `width` bytes, most significant first: toByte() of RFC 8391, Section 2.4.
void append_big_endian(Bytes& out, std::uint64_t value, std::size_t width);
Bytes big_endian(std::uint64_t value, std::size_t width);

// The value of at most 8 bytes, most significant first.
std::uint64_t read_big_endian(ByteView bytes);

// Lower case.
std::string to_hex(ByteView bytes);

// Either case; nothing unless `text` is an even number of hexadecimal digits.
std::optional<Bytes> from_hex(std::string_view text);

}  // namespace hbsign

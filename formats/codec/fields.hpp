// The pieces of boot loaders' headers: little-endian numbers, tagged entries, and digests.
#pragma once

#include "core/support/numbers.hpp"
#include "core/support/stream.hpp"

namespace hbsign::formats {

inline constexpr std::size_t entry_start_size = 4;  // A u16 type and a u16 length.

Bytes little_endian(std::uint64_t value, std::size_t width);
std::uint64_t read_little_endian(ByteView bytes);

// An entry: its type, length and value. The caller has checked that the length fits.
Bytes tlv(std::uint64_t type, ByteView value);

// Reads entries that are spelled TAG=HEX. Throws Error, in whose hint `tags` says which are free.
std::vector<std::pair<std::uint16_t, Bytes>> custom_entries(const std::vector<std::string>& texts,
                                                            bool (*is_free)(std::uint16_t tag),
                                                            const std::string& tags);

std::string tag_text(std::uint16_t tag);  // Such as "0x00a0".

// The range must lie within `file`.
Bytes read_part(const Source& file, std::uint64_t offset, std::size_t size);

// The bytes of `whole` from offset `first` up to `end`. It still reads all of them.
Stream part_of(Stream whole, std::uint64_t first, std::uint64_t end = UINT64_MAX);

// `hash` is "sha256", "sha384", "sha512", "sha3-384" or "shake256". The last gives 64 bytes, which
// is what its object identifier stands for (RFC 8702, Section 3.1).
Bytes digest_of(const std::string& hash, const Stream& content);

}  // namespace hbsign::formats

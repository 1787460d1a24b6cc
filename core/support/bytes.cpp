#include "core/support/bytes.hpp"

#include <charconv>

namespace hbsign {

ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Bytes to_bytes(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

void append(Bytes& out, ByteView more) { out.insert(out.end(), more.begin(), more.end()); }

Bytes concat(Parts parts) {
  Bytes whole;
  for (const ByteView part : parts) append(whole, part);
  return whole;
}

void append_big_endian(Bytes& out, std::uint64_t value, std::size_t width) {
  out.resize(out.size() + width);
  for (std::uint8_t* byte = out.data() + out.size(); width > 0; --width, value >>= 8)
    *--byte = static_cast<std::uint8_t>(value);
}

Bytes big_endian(std::uint64_t value, std::size_t width) {
  Bytes bytes;
  append_big_endian(bytes, value, width);
  return bytes;
}

std::uint64_t read_big_endian(ByteView bytes) {
  std::uint64_t value = 0;
  for (const std::uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

std::string to_hex(ByteView bytes) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  char* digit = text.data();
  for (const std::uint8_t byte : bytes) {
    *digit++ = hex_digits[byte >> 4];
    *digit++ = hex_digits[byte & 15];
  }
  return text;
}

std::optional<Bytes> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  Bytes bytes(text.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* const pair = text.data() + 2 * i;
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2) return std::nullopt;
  }
  return bytes;
}

}  // namespace hbsign

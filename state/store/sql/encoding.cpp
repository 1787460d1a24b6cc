#include "state/store/sql/encoding.hpp"

#include <algorithm>

#include "core/support/sha256.hpp"

namespace hbsign::state {
namespace {

constexpr std::size_t length_size = 4;
constexpr std::size_t number_size = 8;
constexpr std::size_t header_size = 1 + length_size;

// Empty for a number.
ByteView string_in(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return bytes_of(*text);
  const auto* bytes = std::get_if<Bytes>(&cell);
  return bytes != nullptr ? *bytes : ByteView{};
}

std::size_t value_size(const Cell& cell) {
  return std::holds_alternative<std::uint64_t>(cell) ? number_size : string_in(cell).size();
}

std::size_t encoded_size(std::span<const Cell> cells) {
  std::size_t size = 0;
  for (const Cell& cell : cells) size += header_size + value_size(cell);
  return size;
}

// These two write at `out`, and return where they ended.
std::uint8_t* write_number(std::uint8_t* out, std::uint64_t value, std::size_t width) {
  for (std::size_t at = width; at > 0; value >>= 8) out[--at] = static_cast<std::uint8_t>(value);
  return out + width;
}

std::uint8_t* write_cell(std::uint8_t* out, const Cell& cell) {
  out = write_number(out, cell.index(), 1);
  out = write_number(out, value_size(cell), length_size);
  if (const auto* number = std::get_if<std::uint64_t>(&cell))
    return write_number(out, *number, number_size);
  const ByteView value = string_in(cell);
  return std::copy(value.begin(), value.end(), out);
}

Bytes encode_both(std::span<const Cell> first, std::span<const Cell> second) {
  Bytes encoded(encoded_size(first) + encoded_size(second));
  std::uint8_t* out = encoded.data();
  for (const Cell& cell : first) out = write_cell(out, cell);
  for (const Cell& cell : second) out = write_cell(out, cell);
  return encoded;
}

}  // namespace

Bytes encode(const Cells& cells) { return encode_both(cells, {}); }

std::optional<Cells> decode(ByteView bytes) {
  constexpr std::size_t usual_count = 12;  // A log entry or a reservation.
  Cells cells;
  cells.reserve(usual_count);
  while (!bytes.empty()) {
    if (bytes.size() < header_size) return std::nullopt;
    const std::uint8_t type = bytes[0];
    const std::uint64_t length = read_big_endian(bytes.subspan(1, length_size));
    bytes = bytes.subspan(header_size);
    if (length > bytes.size()) return std::nullopt;
    const ByteView value = bytes.first(length);
    bytes = bytes.subspan(length);

    if (type == 0 && length == number_size) {
      cells.emplace_back(read_big_endian(value));
    } else if (type == 1) {
      cells.emplace_back(std::string{text_of(value)});
    } else if (type == 2) {
      cells.emplace_back(to_bytes(value));
    } else {
      return std::nullopt;
    }
  }
  return cells;
}

Bytes hash_cells(const std::string& domain, const Cells& cells) {
  return hash_first_cells(domain, cells, cells.size());
}

Bytes hash_first_cells(const std::string& domain, const Cells& cells, std::size_t count) {
  const Cell prefix{domain};
  return to_bytes(sha256(encode_both({&prefix, 1}, {cells.data(), count})));
}

}  // namespace hbsign::state

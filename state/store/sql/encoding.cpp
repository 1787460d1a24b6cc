#include "state/store/sql/encoding.hpp"

#include "core/support/sha256.hpp"

namespace hbsign::state {
namespace {

constexpr std::size_t length_size = 4;
constexpr std::size_t number_size = 8;

Bytes value_of(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return to_bytes(bytes_of(*text));
  if (const auto* bytes = std::get_if<Bytes>(&cell)) return *bytes;
  Bytes number;
  append_big_endian(number, std::get<std::uint64_t>(cell), number_size);
  return number;
}

}  // namespace

Bytes encode(const Cells& cells) {
  Bytes out;
  for (const Cell& cell : cells) {
    const Bytes value = value_of(cell);
    append_big_endian(out, cell.index(), 1);
    append_big_endian(out, value.size(), length_size);
    append(out, value);
  }
  return out;
}

std::optional<Cells> decode(ByteView bytes) {
  Cells cells;
  while (!bytes.empty()) {
    if (bytes.size() < 1 + length_size) return std::nullopt;
    const std::uint8_t type = bytes[0];
    const std::uint64_t length = read_big_endian(bytes.subspan(1, length_size));
    bytes = bytes.subspan(1 + length_size);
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
  Sha256 hash;
  hash.update(encode({domain}));
  hash.update(encode(cells));
  return to_bytes(hash.finish());
}

}  // namespace hbsign::state

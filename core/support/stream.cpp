#include "core/support/stream.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace hbsign {

void Source::stream(const Sink& sink) const {
  constexpr std::uint64_t piece_size = 64 << 10;
  const std::uint64_t total = size();
  Bytes buffer(std::min(piece_size, total));
  for (std::uint64_t offset = 0; offset < total; offset += piece_size) {
    const std::span piece{buffer.data(), std::min(piece_size, total - offset)};
    read(offset, piece);
    sink(piece);
  }
}

void MemorySource::read(std::uint64_t offset, std::span<std::uint8_t> out) const {
  if (offset > bytes_.size() || out.size() > bytes_.size() - offset) {
    throw std::out_of_range{"read beyond the end of a source"};
  }
  std::copy_n(bytes_.data() + offset, out.size(), out.data());  // GCC 12's ranges::copy is slow.
}

Bytes read_all(const Source& source) {
  Bytes bytes;
  bytes.reserve(source.size());
  source.stream([&](ByteView piece) { append(bytes, piece); });
  return bytes;
}

Bytes read_start(const Source& source, std::size_t size) {
  Bytes start(std::min<std::uint64_t>(size, source.size()));
  if (!start.empty()) source.read(0, start);
  return start;
}

Stream stream_of(const Source& source) {
  return [&source](const Sink& sink) { source.stream(sink); };
}

Stream stream_of(Bytes bytes) {
  return [kept = std::make_shared<Bytes>(std::move(bytes))](const Sink& sink) { sink(*kept); };
}

}  // namespace hbsign

#include "formats/firmware/firmware.hpp"

#include <algorithm>
#include <bit>

namespace hbsign::formats {

void Firmware::put(std::uint64_t address, ByteView bytes) {
  if (bytes.empty()) return;
  first_ = std::min(first_, address);
  end_ = std::max(end_, address + bytes.size());
  if (end_ - first_ > max_span_) {
    throw Error{Failure::usage,
                "the file has data at " + address_text(first_) + " and at " +
                    address_text(end_ - 1) + ", further apart than the limit of " +
                    std::to_string(max_span_ >> 20) + " MiB",
                "leave out other memories, such as option bytes or RAM, or sign the raw binary"};
  }
  while (!bytes.empty()) {
    Page& page = pages_[address / page_size];
    const std::size_t at = address % page_size;
    const std::size_t count = std::min(bytes.size(), line_size - at % line_size);
    std::uint64_t& written = page.written[at / line_size];
    const std::uint64_t earlier = written >> at % line_size;
    for (std::size_t i = 0; earlier != 0 && i < count; ++i) {
      if ((earlier >> i & 1) == 0 || page.bytes[at + i] == bytes[i]) continue;
      throw Error{
          Failure::usage,
          "the file gives address " + address_text(address + i) + " a second, different value",
          "export the file again from your build"};
    }
    written |= UINT64_MAX >> (line_size - count) << at % line_size;
    std::copy_n(bytes.begin(), count, &page.bytes[at]);
    address += count;
    bytes = bytes.subspan(count);
  }
}

void Firmware::read(std::uint64_t offset, std::span<std::uint8_t> out) const {
  for (std::uint64_t address = first_ + offset; !out.empty();) {
    const std::size_t count = std::min(out.size(), page_size - address % page_size);
    if (const auto page = pages_.find(address / page_size); page != pages_.end()) {
      std::copy_n(&page->second.bytes[address % page_size], count, out.begin());
    } else {
      std::fill_n(out.begin(), count, erased_flash);
    }
    address += count;
    out = out.subspan(count);
  }
}

void Firmware::for_each_piece(const AddressedSink& visit) const {
  for (const auto& [number, page] : pages_) {
    for (std::size_t at = 0; at < page_size;) {
      const std::uint64_t bits = page.written[at / line_size] >> at % line_size;
      const auto filled = static_cast<std::size_t>(std::countr_one(bits));
      if (filled > 0) visit(number * page_size + at, {&page.bytes[at], filled});
      at += bits == 0 ? line_size - at % line_size : std::max<std::size_t>(filled, 1);
    }
  }
}

std::string address_text(std::uint64_t address) {
  return "0x" + to_hex(big_endian(address, address > UINT32_MAX ? 8 : 4));
}

}  // namespace hbsign::formats

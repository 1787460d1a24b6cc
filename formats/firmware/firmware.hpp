// Firmware as bytes at addresses. Every file format that has addresses is read into this model.
#pragma once

#include <array>
#include <map>

#include "core/support/stream.hpp"

namespace hbsign::formats {

inline constexpr std::uint8_t erased_flash = 0xff;

// Pieces of firmware, in the order of their addresses.
using AddressedSink = std::function<void(std::uint64_t address, ByteView)>;
using AddressedStream = std::function<void(const AddressedSink&)>;

// As a Source, it is the flash from the lowest address to the highest, erased in the gaps.
class Firmware final : public Source {
 public:
  explicit Firmware(std::uint64_t max_span) : max_span_{max_span} {}

  // In any order. Throws Error if an address has another value already, or beyond `max_span`.
  void put(std::uint64_t address, ByteView bytes);

  std::uint64_t address() const { return first_; }
  std::uint64_t size() const override { return pages_.empty() ? 0 : end_ - first_; }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override;

  void for_each_piece(const AddressedSink& visit) const;  // It leaves the gaps out.

  // What the reader noticed about other tools.
  bool address_is_doubtful = false;   // They find these bytes at another address.
  bool records_are_doubtful = false;  // They may pass over some records, or find more.

 private:
  static constexpr std::size_t page_size = 64 << 10;
  static constexpr std::size_t line_size = 64;
  struct Page {
    Page() { bytes.fill(erased_flash); }
    std::array<std::uint8_t, page_size> bytes;
    std::array<std::uint64_t, page_size / line_size> written{};  // A bit for each byte.
  };

  std::map<std::uint64_t, Page> pages_;
  std::uint64_t first_ = UINT64_MAX;
  std::uint64_t end_ = 0;
  std::uint64_t max_span_;
};

std::string address_text(std::uint64_t address);

}  // namespace hbsign::formats

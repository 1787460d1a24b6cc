// Text in which each record is a mark and then hexadecimal digits.
#pragma once

#include "formats/firmware/firmware.hpp"

namespace hbsign::formats {

inline constexpr std::size_t sample_size = 64 << 10;  // How much of a file shows its kind.

// Whether `file` starts as text with a line that begins like a record. Such a file is never taken
// for a raw binary, however broken the rest of it is.
bool starts_with_records(const Source& file, char mark);

// Whether something that begins like a record stands anywhere in `file`.
bool holds_record(const Source& file, char mark);

// A title may stand above the records, blanks around them and a comment after them.
class RecordReader {
 public:
  RecordReader(char mark, std::string title) : mark_{mark}, title_{std::move(title)} {}

  // Visits what follows each mark, up to the next blank, comment or mark. Throws Error.
  void read(const Source& file, const std::function<void(std::string_view)>& visit);

  // The bytes that `digits` spell, until the next call. There are `frame_size` more of them than
  // the first one says, and they add up to `sum`. Throws Error otherwise.
  ByteView decode(std::string_view digits, std::size_t frame_size, std::uint8_t sum);

  Error fault(const std::string& what) const;  // It names the line.

  // Some tools read only the records that start a line, and others read those in comments too.
  bool is_doubtful() const {
    return hides_record_ || (at_line_start_ > 1 && at_line_start_ != records_);
  }

 private:
  void read_line(std::string_view line, const std::function<void(std::string_view)>& visit);

  char mark_;
  std::string title_;
  std::array<std::uint8_t, 260> bytes_{};
  std::uint64_t line_number_ = 1;
  char line_end_ = '\n';  // What stood before this line.
  std::uint64_t records_ = 0;
  std::uint64_t at_line_start_ = 0;
  bool hides_record_ = false;
};

// Cuts firmware into pieces that cross no multiple of 16 bytes.
void for_each_record(const AddressedStream& firmware, const AddressedSink& visit);

// Appends a line: `start`, `fields`, `data` and a checksum with which those two add up to `sum`.
void append_record(std::string& text, std::string_view start, ByteView fields, ByteView data,
                   std::uint8_t sum);

}  // namespace hbsign::formats

// Text as editors, shells and CI systems save it.
#pragma once

#include <optional>
#include <string>

#include "core/support/stream.hpp"

namespace hbsign::formats {

inline constexpr std::size_t max_line_size = 1 << 20;

// Splits text into lines of ASCII, in constant memory. It reads UTF-8, and UTF-16 of either byte
// order, with or without a byte-order mark. Lines end in LF, CRLF, CR or a literal "\n", and lose
// the blanks around them. Characters beyond ASCII, other than blanks, become '?'.
class LineSplitter {
 public:
  using Line = std::function<void(std::string_view)>;

  // `start` is the beginning of the text, which reveals its encoding. It is not consumed.
  LineSplitter(ByteView start, Line line);

  void update(ByteView bytes);  // Throws Error if a line exceeds max_line_size.
  void finish();

 private:
  void decode(std::uint8_t byte);
  void unescape(char32_t character);
  void take(char32_t character);
  void end_line();

  enum class Encoding { utf8, utf16_little, utf16_big };
  Encoding encoding_ = Encoding::utf8;
  Line emit_;
  std::string line_;
  char32_t partial_ = 0;
  unsigned bytes_missing_ = 0;
  bool after_backslash_ = false;
  bool after_return_ = false;
};

bool is_control(char character);

std::string without_outer_spaces(std::string_view text);

// The lines of `bytes`, each ended by LF, or nothing if they are not text.
std::optional<std::string> as_text(ByteView bytes);

bool has_utf16_mark(ByteView bytes);

}  // namespace hbsign::formats

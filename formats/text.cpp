#include "formats/text.hpp"

#include <algorithm>

#include "core/support/error.hpp"

namespace hbsign::formats {
namespace {

bool is_blank(char32_t character) {
  constexpr std::u32string_view kBlanks =
      U" \t\f\v"
      U"\x1a"     // The end-of-file mark of DOS.
      U"\x1b"     // Starts the colour codes of a build's log.
      U"\u00a0"   // No-break space, from web pages.
      U"\u200b"   // Zero-width space, likewise.
      U"\ufeff";  // The byte-order mark.
  return kBlanks.find(character) != std::u32string_view::npos;
}

// Whether two ASCII characters of UTF-16 start `bytes`, with their zero byte at `high`.
bool starts_with_wide_ascii(ByteView bytes, std::size_t high) {
  const std::size_t low = 1 - high;
  return bytes.size() >= 4 && bytes[high] == 0 && bytes[high + 2] == 0 && bytes[low] != 0 &&
         bytes[low + 2] != 0;
}

}  // namespace

LineSplitter::LineSplitter(ByteView start, Line line) : emit_{std::move(line)} {
  if (text_of(start).starts_with("\xff\xfe") || starts_with_wide_ascii(start, 1)) {
    encoding_ = Encoding::utf16_little;
  } else if (text_of(start).starts_with("\xfe\xff") || starts_with_wide_ascii(start, 0)) {
    encoding_ = Encoding::utf16_big;
  }
}

void LineSplitter::update(ByteView bytes) {
  for (const std::uint8_t byte : bytes) decode(byte);
}

void LineSplitter::finish() {
  if (!line_.empty()) end_line();
}

void LineSplitter::decode(std::uint8_t byte) {
  const char32_t bits = byte;
  if (encoding_ != Encoding::utf8) {
    bytes_missing_ ^= 1;
    if (bytes_missing_ == 1) {
      partial_ = bits;
    } else {
      unescape(encoding_ == Encoding::utf16_big ? partial_ << 8 | bits : bits << 8 | partial_);
    }
    return;
  }
  if (bytes_missing_ > 0) {
    if ((bits & 0xc0) == 0x80) {
      partial_ = partial_ << 6 | (bits & 0x3f);
      if (--bytes_missing_ == 0) unescape(partial_ < 0x80 ? U'?' : partial_);
      return;
    }
    bytes_missing_ = 0;  // Not UTF-8 after all, but a letter of some 8-bit code page.
    unescape(U'?');
  }
  if (bits < 0xc0) {
    unescape(bits);
  } else {
    bytes_missing_ = bits < 0xe0 ? 1 : bits < 0xf0 ? 2 : 3;
    partial_ = bits & (0x3fU >> bytes_missing_);
  }
}

// No format read here has a use for backslashes, so they can only be a shell's or JSON's escapes.
void LineSplitter::unescape(char32_t character) {
  const bool escaped = std::exchange(after_backslash_, character == U'\\');
  if (after_backslash_) return;
  if (escaped && character == U'n') character = U'\n';
  if (escaped && character == U'r') character = U'\r';
  if (escaped && character == U't') character = U'\t';
  take(character);
}

void LineSplitter::take(char32_t character) {
  const bool after_return = std::exchange(after_return_, character == U'\r');
  if (character == U'\r' || character == U'\n') {
    if (character == U'\r' || !after_return) end_line();
  } else if (line_.size() == max_line_size) {
    throw Error{Failure::usage, "a line of text is longer than the limit of 1 MiB",
                "break it into lines, or give the binary form"};
  } else if (character > U' ' && character < 0x80) {
    line_ += static_cast<char>(character);
  } else if (!is_blank(character)) {
    line_ += character < 0x80 ? static_cast<char>(character) : '?';
  } else if (!line_.empty()) {
    line_ += ' ';
  }
}

void LineSplitter::end_line() {
  emit_(std::string_view{line_}.substr(0, line_.find_last_not_of(' ') + 1));
  line_.clear();
}

bool is_control(char character) { return character < ' ' || character == '\x7f'; }

std::string without_outer_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::string{text.substr(0, text.find_last_not_of(' ') + 1)};
}

std::optional<std::string> as_text(ByteView bytes) {
  constexpr std::size_t kPieceSize = 4096;  // Binary data gives itself away in the first.
  std::string text;
  bool binary = false;
  LineSplitter splitter{bytes, [&](std::string_view line) {
                          binary = binary || std::ranges::any_of(line, is_control);
                          text.append(line) += '\n';
                        }};
  for (std::size_t at = 0; at < bytes.size() && !binary; at += kPieceSize) {
    splitter.update(bytes.subspan(at, std::min(kPieceSize, bytes.size() - at)));
  }
  splitter.finish();
  if (binary) return std::nullopt;
  return text;
}

bool has_utf16_mark(ByteView bytes) {
  return text_of(bytes).starts_with("\xff\xfe") || text_of(bytes).starts_with("\xfe\xff");
}

}  // namespace hbsign::formats

#include "formats/codec/text.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t max_line_size = 1 << 20;

constexpr std::string_view unusual_blanks[] = {
    "\t",     "\f",   "\v",
    "\x1a",            // The end-of-file mark of DOS.
    "\x1b",            // Starts the colour codes of a build's log.
    "\u00a0", "\xa0",  // No-break space, from web pages; also in Latin-1.
    "\u200b",          // Zero-width space, likewise.
    "\ufeff",          // The byte-order mark.
};

void add_character(std::string& line, char character) {
  if (line.size() == max_line_size) {
    throw Error{Failure::usage, "a line of text is longer than the limit of 1 MiB",
                "break it into lines, or give the binary form"};
  }
  line += character;
  if (static_cast<signed char>(character) >= ' ') return;
  for (const std::string_view blank : unusual_blanks) {
    if (line.ends_with(blank)) line.replace(line.size() - blank.size(), blank.size(), " ");
  }
}

char unescaped(char letter) {
  return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
}

}  // namespace

bool for_each_line(const Source& file, const std::function<void(std::string_view)>& visit) {
  std::string line;
  bool after_backslash = false;
  bool after_return = false;
  const bool valid = stream_utf8(file, [&](ByteView piece) {
    for (char character : text_of(piece)) {
      // No format read here has a use for backslashes, so they are a shell's or JSON's escapes.
      if (std::exchange(after_backslash, character == '\\')) character = unescaped(character);
      if (after_backslash) continue;
      if (std::exchange(after_return, character == '\r') && character == '\n') continue;
      if (character == '\r' || character == '\n') {
        visit(trim(line));
        line.clear();
      } else {
        add_character(line, character);
      }
    }
  });
  if (!trim(line).empty()) visit(trim(line));
  return valid;
}

bool is_control(unsigned char character) { return character < ' ' || character == 0x7f; }

std::string_view trim(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::optional<std::string> as_text(ByteView bytes) {
  std::string text;
  bool binary = false;
  const bool valid = for_each_line(MemorySource{to_bytes(bytes)}, [&](std::string_view line) {
    binary = binary || std::ranges::any_of(line, is_control);
    if (!binary) text.append(line) += '\n';
  });
  return valid && !binary ? std::optional{text} : std::nullopt;
}

}  // namespace hbsign::formats

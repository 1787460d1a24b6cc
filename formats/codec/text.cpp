#include "formats/codec/text.hpp"

#include <algorithm>
#include <cctype>

#include "core/support/text.hpp"

namespace hbsign::formats {

bool is_control(unsigned char character) {
  return (character < ' ' && character != '\t') || character == 0x7f;
}

std::string_view trim(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string upper_case(std::string text) {
  for (char& character : text) {
    character = static_cast<char>(std::toupper(static_cast<unsigned char>(character)));
  }
  return text;
}

bool for_each_line(const Source& file, const std::function<bool(std::string_view)>& visit) {
  const auto ends_line = [](char character) { return character == '\n' || character == '\r'; };
  std::string text;
  if (!stream_utf8(file, [&](ByteView piece) { text += text_of(piece); })) return false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view whole{rest.begin(), std::ranges::find_if(rest, ends_line)};
    const std::string_view line = trim(whole, " \t\"'");
    if (!line.empty() && !visit(line)) break;
    rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
  }
  return true;
}

std::optional<std::string> as_text(ByteView bytes) {
  std::string text;
  bool binary = false;
  const bool valid = for_each_line(MemorySource{to_bytes(bytes)}, [&](std::string_view line) {
    binary = std::ranges::any_of(line, is_control);
    text.append(line) += '\n';
    return !binary;
  });
  return valid && !binary ? std::optional{text} : std::nullopt;
}

std::optional<Error> misspelling(ByteView file, const std::string& subject) {
  const ByteView start = file.first(std::min<std::size_t>(file.size(), 64 << 10));
  const auto fault = [&](const char* cause, const char* remedy) {
    return Error{Failure::usage, subject + cause, remedy};
  };
  if (is_utf16(start) && !as_text(start)) {
    return fault(" is binary data that was rewritten as UTF-16 text",
                 "PowerShell's > does that; let the program write the file itself");
  }
  const auto is_binary = [](std::uint8_t byte) {
    return is_control(byte) && byte != 0 && byte != '\x1b' && byte != '\n' && byte != '\r';
  };
  if (std::ranges::any_of(start, is_binary)) return std::nullopt;
  Bytes plain = to_bytes(start);
  const std::size_t zeros = std::erase(plain, 0);
  std::erase(plain, '\x1b');
  if (as_text(plain).value_or("").empty() || is_utf16(start)) return std::nullopt;
  if (zeros > start.size() / 3)
    return fault(" is UTF-16 with no byte-order mark", "save it as UTF-8");
  const auto has = [&](const char* part) { return text_of(start).find(part) != std::string::npos; };
  if (zeros == 0 && has("\x1b["))
    return fault(" has a terminal's colour codes", "take it from the file itself, not from a log");
  if (zeros > 0 || !has("\\n")) return std::nullopt;
  return fault(" has escapes such as \\n for its line ends", "undo them with printf %b or jq -r");
}

}  // namespace hbsign::formats

#include "core/support/printable.hpp"

#include <openssl/asn1.h>

#include <algorithm>

#include "core/support/bytes.hpp"

namespace hbsign {
namespace {

bool steers_terminal(unsigned long character) {
  return character < 0x20 || (character >= 0x7f && character < 0xa0) ||  // C0, DEL and C1.
         (character >= 0x2028 && character <= 0x202e) ||                 // Breaks and overrides.
         (character >= 0x2066 && character <= 0x2069);                   // Isolates.
}

std::string escape(std::string_view text, bool controls_too) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~'; };
  std::string out{text.begin(), std::ranges::find_if_not(text, is_plain)};
  ByteView rest = bytes_of(text).subspan(out.size());
  while (!rest.empty()) {
    unsigned long character = 0;
    const int length =
        UTF8_getc(rest.data(), static_cast<int>(std::min<std::size_t>(rest.size(), 4)), &character);
    const bool valid =
        length > 0 && character <= 0x10ffff && (character < 0xd800 || character > 0xdfff);
    const bool keep = valid && !(controls_too && steers_terminal(character));
    const ByteView taken = rest.first(keep ? static_cast<std::size_t>(length) : 1);
    out += keep ? std::string{text_of(taken)} : "\\x" + to_hex(taken);
    rest = rest.subspan(taken.size());
  }
  return out;
}

}  // namespace

std::string printable(std::string_view text) { return escape(text, true); }

std::string valid_utf8(std::string_view text) { return escape(text, false); }

std::string in_safe_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char& byte : text) quoted += byte == '"' ? "\\x22" : std::string_view{&byte, 1};
  return quoted + '"';
}

}  // namespace hbsign

#include "core/support/text.hpp"

#include <iconv.h>

#include <cerrno>
#include <utility>

#include "core/support/file.hpp"

namespace hbsign {
namespace {

bool is_utf32(ByteView start) {
  const std::string_view mark = text_of(start).substr(0, 4);
  return mark == std::string_view{"\xff\xfe\0\0", 4} || mark == std::string_view{"\0\0\xfe\xff", 4};
}

ByteView without_utf8_mark(ByteView text) {
  return text.subspan(text_of(text).starts_with("\ufeff") ? 3 : 0);
}

// iconv takes the byte order from the mark. A last character that is cut short is left out.
template <typename Text>
std::optional<Text> converted(ByteView file) {
  auto* const opened = iconv_open("UTF-8", is_utf32(file) ? "UTF-32" : "UTF-16");
  check_system_call(reinterpret_cast<std::intptr_t>(opened));
  const std::unique_ptr<void, int (*)(iconv_t)> converter{opened, iconv_close};
  const auto convert = [&](ByteView bytes) -> std::optional<Text> {
    Text text(2 * bytes.size());
    auto* in = const_cast<char*>(text_of(bytes).data());
    auto* out = reinterpret_cast<char*>(text.data());
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    if (iconv(opened, &in, &in_left, &out, &out_left) != 0 && errno != EINVAL) return std::nullopt;
    text.resize(text.size() - out_left);
    return text;
  };
  std::optional<Text> text = convert(file);
  if (std::is_same_v<Text, Secret>) convert(Bytes(file.size()));  // Wipes iconv's own buffer.
  return text;
}

}  // namespace

bool is_utf16(ByteView start) {
  const std::string_view mark = text_of(start).substr(0, 2);
  return mark == "\xff\xfe" || mark == "\xfe\xff" || is_utf32(start);
}

std::optional<Secret> to_utf8(ByteView file) {
  if (is_utf16(file)) return converted<Secret>(file);
  return Secret{without_utf8_mark(file).begin(), file.end()};
}

bool stream_utf8(const Source& file, const Sink& sink) {
  if (is_utf16(read_start(file, 4))) {
    const std::optional<Bytes> text = converted<Bytes>(read_all(file));
    if (text) sink(*text);
    return text.has_value();
  }
  file.stream([&, first = true](ByteView piece) mutable {
    sink(std::exchange(first, false) ? without_utf8_mark(piece) : piece);
  });
  return true;
}

}  // namespace hbsign

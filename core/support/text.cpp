#include "core/support/text.hpp"

#include <iconv.h>

#include <cerrno>

#include "core/support/file.hpp"

namespace hbsign {
namespace {

const char* utf16_order(ByteView start) {
  const auto is_wide_ascii = [&](std::size_t high) {
    return start.size() >= 2 && start[high] == 0 && start[1 - high] != 0 &&
           (start.size() < 4 || (start[high + 2] == 0 && start[3 - high] != 0));
  };
  if (text_of(start).starts_with("\xff\xfe") || is_wide_ascii(1)) return "UTF-16LE";
  return text_of(start).starts_with("\xfe\xff") || is_wide_ascii(0) ? "UTF-16BE" : nullptr;
}

bool convert_to_utf8(ByteView start, const Stream& file, const Sink& sink) {
  if (!is_utf16(start)) {
    file(sink);
    return true;
  }
  auto* const opened = iconv_open("UTF-8", utf16_order(start));
  check_system_call(reinterpret_cast<std::intptr_t>(opened));
  const std::unique_ptr<void, int (*)(iconv_t)> converter{opened, iconv_close};

  bool valid = true;
  Secret pending;  // A piece may end inside a character.
  const auto convert = [&](ByteView piece) {
    pending.insert(pending.end(), piece.begin(), piece.end());
    Secret text(2 * pending.size());
    auto* in = reinterpret_cast<char*>(pending.data());
    auto* out = reinterpret_cast<char*>(text.data());
    std::size_t in_left = pending.size();
    std::size_t out_left = text.size();
    valid = iconv(opened, &in, &in_left, &out, &out_left) == 0 || errno == EINVAL;
    pending.erase(pending.begin(), pending.end() - static_cast<std::ptrdiff_t>(in_left));
    text.resize(text.size() - out_left);
    return text;
  };
  file([&](ByteView piece) {
    if (valid) sink(convert(piece));
  });
  const bool was_valid = valid;
  convert(Bytes(start.size()));  // Overwrites what iconv has buffered of a passphrase.
  return was_valid;
}

}  // namespace

bool is_utf16(ByteView start) { return utf16_order(start) != nullptr; }

bool stream_utf8(const Source& file, const Sink& sink) {
  return convert_to_utf8(read_start(file, 4), stream_of(file), sink);
}

std::optional<Secret> to_utf8(ByteView file) {
  Secret text;
  const auto keep = [&](ByteView piece) { text.insert(text.end(), piece.begin(), piece.end()); };
  if (!convert_to_utf8(
          file, [&](const Sink& sink) { sink(file); }, keep))
    return std::nullopt;
  if (text_of(text).starts_with("\xef\xbb\xbf")) text.erase(text.begin(), text.begin() + 3);
  return text;
}

}  // namespace hbsign

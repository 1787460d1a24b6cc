#include "formats/firmware/records.hpp"

#include <algorithm>
#include <cstring>

#include "core/support/text.hpp"
#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t fewest_digits = 9;
constexpr std::size_t longest_record_line = 1 << 20;

// A CI variable may keep its quotes, and old tools pad with NUL or end with the mark of DOS.
constexpr std::string_view record_blanks{" \t\"'\x1a\0", 6};

constexpr std::string_view upper_digits = "0123456789ABCDEF";
constexpr std::uint8_t no_digit = 0xff;
constexpr auto digit_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(no_digit);
  for (std::uint8_t value = 0; value < 16; ++value) {
    const auto digit = static_cast<std::uint8_t>(upper_digits[value]);
    values[digit] = values[digit | 0x20U] = value;
  }
  return values;
}();

constexpr auto digit_pairs = [] {
  std::array<std::array<char, 2>, 256> pairs{};
  for (std::size_t byte = 0; byte < pairs.size(); ++byte)
    pairs[byte] = {upper_digits[byte >> 4], upper_digits[byte & 0xf]};
  return pairs;
}();

std::uint8_t value_of_digit(char digit) { return digit_values[static_cast<std::uint8_t>(digit)]; }

std::size_t count_digits(std::string_view text) {
  const auto is_digit = [](char character) { return value_of_digit(character) != no_digit; };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

bool begins_like_record(std::string_view text, char mark) {
  return text.starts_with(mark) && count_digits(text.substr(1, fewest_digits)) == fewest_digits;
}

bool holds_record(std::string_view text, char mark) {
  for (std::size_t at = text.find(mark); at < text.size(); at = text.find(mark, at + 1)) {
    if (begins_like_record(text.substr(at), mark)) return true;
  }
  return false;
}

// A title must not be a first record that has lost its mark.
bool could_be_title(std::string_view line) {
  while (!line.empty() && count_digits(line) <= fewest_digits) line.remove_prefix(1);
  return line.empty();
}

}  // namespace

bool starts_with_records(const Source& file, char mark) {
  bool found = false;
  for_each_line(MemorySource{read_start(file, sample_size)}, [&](std::string_view line) {
    line = trim(line, record_blanks);
    found = begins_like_record(line, mark);
    return !found && std::ranges::none_of(line, is_control);
  });
  return found;
}

bool holds_record(const Source& file, char mark) {
  std::string window;
  bool found = false;
  file.stream([&](ByteView piece) {
    window.erase(0, window.size() - std::min(window.size(), fewest_digits));
    found = found || holds_record(window.append(text_of(piece)), mark);
  });
  return found;
}

void RecordReader::read(const Source& file, const std::function<void(std::string_view)>& visit) {
  std::string unread;
  const auto take = [&](ByteView piece) {
    const auto ends_line = [](char character) { return character == '\n' || character == '\r'; };
    auto start = unread.append(text_of(piece)).begin();
    for (auto end = start; (end = std::find_if(start, unread.end(), ends_line)) != unread.end();) {
      read_line({start, end}, visit);
      if (end != start || *end != '\n' || line_end_ != '\r') ++line_number_;
      line_end_ = *end;
      start = end + 1;
    }
    unread.erase(unread.begin(), start);
    if (unread.size() > longest_record_line) throw fault("is longer than the limit of 1 MiB");
  };
  if (!stream_utf8(file, take)) throw fault("is not the text that its byte-order mark promises");
  read_line(unread, visit);
  if (unread.empty()) --line_number_;
}

void RecordReader::read_line(std::string_view line,
                             const std::function<void(std::string_view)>& visit) {
  // A title may start with a letter, even if that is the mark.
  const auto is_record = [&] {
    return line.starts_with(mark_) &&
           (mark_ == ':' || (line.size() > 1 && value_of_digit(line[1]) < 10));
  };
  if (line_end_ == '\n' && is_record()) ++at_line_start_;
  while (line = trim(line, record_blanks), is_record()) {
    const std::size_t end = 1 + count_digits(line.substr(1));
    if (end < line.size() && line[end] != mark_ && std::isalpha(line[end] & 0xff) != 0)
      throw fault("has a record that is not pairs of hexadecimal digits");
    ++records_;
    visit(line.substr(1, end - 1));
    line.remove_prefix(end);
  }
  if (line.empty()) return;
  if (line.starts_with('\\')) throw fault("has escapes such as \\n for its line ends");
  const bool is_comment = line.starts_with('#') || line.starts_with(';') || line.starts_with("//");
  if (!is_comment && (records_ > 0 || !could_be_title(line))) throw fault("is not a record");
  hides_record_ = hides_record_ || holds_record(line, mark_);
}

ByteView RecordReader::decode(std::string_view digits, std::size_t frame_size, std::uint8_t sum) {
  const auto byte_at = [&](std::size_t i) {
    return static_cast<std::uint8_t>(value_of_digit(digits[2 * i]) << 4 |
                                     value_of_digit(digits[2 * i + 1]));
  };
  if (digits.size() < 2 || digits.size() != 2 * (frame_size + byte_at(0)))
    throw fault("has a record whose length differs from its byte count");
  const std::span record{bytes_.data(), digits.size() / 2};
  for (std::size_t i = 0; i < record.size(); ++i) sum -= record[i] = byte_at(i);
  if (sum != 0) throw fault("has a wrong checksum");
  return record;
}

Error RecordReader::fault(const std::string& what) const {
  return {Failure::usage,
          "line " + std::to_string(line_number_) + " of the " + title_ + " file " + what,
          "export the file again from your build, or sign the raw binary"};
}

void for_each_record(const AddressedStream& firmware, const AddressedSink& visit) {
  constexpr std::size_t record_size = 16;
  Bytes pending;
  std::uint64_t end = 0;
  firmware([&](std::uint64_t address, ByteView bytes) {
    while (!bytes.empty()) {
      if (!pending.empty() && (address != end || address % record_size == 0)) {
        visit(end - pending.size(), pending);
        pending.clear();
      }
      const std::size_t count = std::min(bytes.size(), record_size - address % record_size);
      if (count == record_size) {
        visit(address, bytes.first(count));
      } else {
        append(pending, bytes.first(count));
      }
      bytes = bytes.subspan(count);
      end = address += count;
    }
  });
  if (!pending.empty()) visit(end - pending.size(), pending);
}

void append_record(std::string& text, std::string_view start, ByteView fields, ByteView data,
                   std::uint8_t sum) {
  const std::size_t size = start.size() + 2 * (fields.size() + data.size() + 1) + 1;
  text.append(size, '\n');
  char* next = &text[text.size() - size];
  for (const char character : start) *next++ = character;
  for (const ByteView part : {fields, data}) {
    for (const std::uint8_t byte : part) {
      std::memcpy(std::exchange(next, next + 2), digit_pairs[byte].data(), 2);
      sum -= byte;
    }
  }
  std::memcpy(next, digit_pairs[sum].data(), 2);
}

}  // namespace hbsign::formats

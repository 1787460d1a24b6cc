#include "formats/codec/intel_hex.hpp"

#include <algorithm>
#include <cctype>
#include <limits>
#include <numeric>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

// A record is ':' and then, in hexadecimal: count, address (2 bytes), type, data, checksum.
constexpr std::size_t data_offset = 4;
constexpr std::size_t frame_size = data_offset + 1;
constexpr std::size_t fewest_digits = 2 * frame_size;

enum RecordType : std::uint8_t {
  data_record = 0,
  end_of_file = 1,
  segment_address = 2,
  start_segment = 3,
  linear_address = 4,
  start_linear = 5,
};

bool is_hex_digit(char character) {
  return std::isxdigit(static_cast<unsigned char>(character)) != 0;
}

// A CI variable may keep its quotes, and old tools pad with NUL.
std::string_view trimmed(std::string_view line) { return trim(line, {"\"' \0", 4}); }

bool starts_like_record(std::string_view line) {
  return line.size() > fewest_digits && line[0] == ':' &&
         std::ranges::all_of(line.substr(1, fewest_digits), is_hex_digit);
}

std::string_view without_comment(std::string_view line) {
  return trimmed(line.substr(0, std::min(line.find_first_of("#;"), line.find("//"))));
}

// A title may stand above the records, but must not be a first record that lost its colon.
bool could_be_title(std::string_view line) {
  const auto same_kind = [](char a, char b) { return is_hex_digit(a) == is_hex_digit(b); };
  return std::search_n(line.begin(), line.end(), fewest_digits, '0', same_kind) == line.end();
}

bool has_its_length(const Bytes& record) {
  return record.size() >= frame_size && record.size() == frame_size + record.front();
}

bool has_its_checksum(const Bytes& record) {
  return std::accumulate(record.begin(), record.end(), 0U) % 256 == 0;
}

class RecordReader {
 public:
  using Data = std::function<void(std::uint64_t address, ByteView)>;

  void read(const Source& file, const Data& data) {
    for_each_line(file, [&](std::string_view line) { read_line(without_comment(line), data); });
    if (!ended_) throw fault("is the last, but no end-of-file record came: the file is cut short");
  }

  Error fault(const std::string& what) const {
    return Error{Failure::usage,
                 "line " + std::to_string(line_number_) + " of the Intel HEX file " + what,
                 "export the file again from your build, or sign the raw binary"};
  }

  bool has_doubtful_address() const { return shift_.value_or(0) != 0; }

 private:
  void read_line(std::string_view line, const Data& data) {
    ++line_number_;
    if (line.empty()) return;
    if (line[0] != ':') {
      if (!started_ && could_be_title(line)) return;
      throw fault("is not a record");
    }
    started_ = true;
    // Line ends may have been lost, or turned into spaces, on the way through a variable.
    while (!line.empty()) {
      const std::size_t end = std::min(line.find(':', 1), line.size());
      read_record(trimmed(line.substr(1, end - 1)), data);
      line.remove_prefix(end);
    }
  }

  void read_record(std::string_view digits, const Data& data) {
    if (ended_) throw fault("has a record after the end-of-file record: were two files joined?");
    const std::optional<Bytes> record = from_hex(digits);
    if (!record) throw fault("has a record that is not pairs of hexadecimal digits");
    if (!has_its_length(*record)) {
      throw fault("has a record whose length differs from its byte count");
    }
    if (!has_its_checksum(*record)) throw fault("has a wrong checksum");
    const ByteView bytes{*record};
    apply(bytes[3], read_big_endian(bytes.subspan(1, 2)), bytes.subspan(data_offset, bytes[0]),
          data);
  }

  void apply(std::uint8_t type, std::uint64_t offset, ByteView value, const Data& data) {
    const auto expect_size = [&](std::size_t size) {
      if (value.size() != size) throw fault("has a record of the wrong length for its type");
    };
    switch (type) {
      case data_record:
        // The specification wraps around here, and common tools do not, so neither is assumed.
        if ((segmented_ && offset + value.size() > 1U << 16) ||
            base_ + offset + value.size() > std::uint64_t{1} << 32) {
          throw fault("has data that runs past the end of its segment");
        }
        if (value.empty()) break;
        check_bases_agree();
        data(base_ + offset, value);
        break;
      case end_of_file:
        expect_size(0);
        ended_ = true;
        break;
      case segment_address:
      case linear_address:
        expect_size(2);
        segmented_ = type == segment_address;
        base_ = read_big_endian(value) << (segmented_ ? 4 : 16);
        (segmented_ ? segment_base_ : linear_base_) = base_;
        break;
      case start_segment:
      case start_linear:
        expect_size(4);  // An image has no field for an entry point.
        break;
      default:
        throw fault("has a record of the unknown type " + std::to_string(type));
    }
  }

  // To some tools the last base counts, and objcopy adds the last one of each kind. Both find the
  // same bytes only if that shifts all data alike.
  void check_bases_agree() {
    const std::uint64_t shift = segment_base_ + linear_base_ - base_;
    if (std::exchange(shift_, shift).value_or(shift) == shift) return;
    throw fault(
        "has data that tools place differently, since address records of the types 02 and 04 are "
        "mixed");
  }

  std::uint64_t line_number_ = 0;
  std::uint64_t base_ = 0;
  std::uint64_t segment_base_ = 0;
  std::uint64_t linear_base_ = 0;
  std::optional<std::uint64_t> shift_;
  bool segmented_ = false;
  bool started_ = false;
  bool ended_ = false;
};

struct Extent {
  std::uint64_t first = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t end = 0;
};

Extent measure(const Source& file, std::uint64_t max_span) {
  Extent extent;
  RecordReader{}.read(file, [&](std::uint64_t address, ByteView bytes) {
    extent = {std::min(extent.first, address), std::max(extent.end, address + bytes.size())};
    if (extent.end - extent.first > max_span) {
      throw Error{Failure::usage,
                  "the Intel HEX file has data at " + address_text(extent.first) + " and at " +
                      address_text(extent.end - 1) + ", further apart than the limit of " +
                      std::to_string(max_span >> 20) + " MiB",
                  "leave out other memories, such as option bytes or RAM, or sign the raw binary"};
    }
  });
  if (extent.end == 0) {
    throw Error{Failure::usage, "the Intel HEX file holds no data", "check the build that made it"};
  }
  return extent;
}

std::vector<Gap> gaps_in(const std::vector<bool>& written, std::uint64_t address) {
  constexpr std::uint64_t smallest_gap = 256;
  std::vector<Gap> gaps;
  for (std::uint64_t at = 0, first = 0; at < written.size(); ++at) {
    if (!written[at]) continue;
    if (at - first >= smallest_gap) gaps.push_back({address + first, address + at});
    first = at + 1;
  }
  return gaps;
}

void append_record(std::string& text, RecordType type, std::uint64_t offset, ByteView value) {
  Bytes record{static_cast<std::uint8_t>(value.size())};
  append_big_endian(record, offset, 2);
  record.push_back(type);
  append(record, value);
  record.push_back(static_cast<std::uint8_t>(-std::accumulate(record.begin(), record.end(), 0U)));
  text += ':';
  for (const char digit : to_hex(record)) text += static_cast<char>(std::toupper(digit));
  text += '\n';
}

}  // namespace

std::string address_text(std::uint64_t address) {
  Bytes bytes;
  append_big_endian(bytes, address, 4);
  return "0x" + to_hex(bytes);
}

void check_hex_size(const Source& file) {
  if (file.size() > 256 << 20 && looks_like_intel_hex(file)) {
    throw Error{Failure::usage, "the Intel HEX file is larger than the limit of 256 MiB",
                "use the raw binary"};
  }
}

bool looks_like_intel_hex(const Source& file) {
  bool binary = false;
  bool found = false;
  for_each_line(MemorySource{read_start(file, sample_size)}, [&](std::string_view line) {
    found = found || (!binary && starts_like_record(trimmed(line)));
    binary = binary || std::ranges::any_of(trimmed(line), is_control);
  });
  return found;
}

bool has_intel_hex_record(std::string_view text) {
  for (std::size_t colon = text.find(':'); colon < text.size(); colon = text.find(':')) {
    text.remove_prefix(colon + 1);
    const std::optional<Bytes> record =
        from_hex(std::string_view{text.begin(), std::ranges::find_if_not(text, is_hex_digit)});
    if (record && has_its_length(*record) && has_its_checksum(*record)) return true;
  }
  return false;
}

bool has_intel_hex_record(const Source& file) {
  constexpr std::size_t longest_record = 1 + 2 * (frame_size + UINT8_MAX);
  std::string window;
  bool found = false;
  file.stream([&](ByteView piece) {
    window.erase(0, window.size() - std::min(window.size(), longest_record));
    found = found || has_intel_hex_record(window.append(text_of(piece)));
  });
  return found;
}

bool has_skippable_records(const Source& file) {
  std::ptrdiff_t records = 0;
  for_each_line(file, [&](std::string_view line) {
    line = without_comment(line);
    if (line.starts_with(':')) records += std::ranges::count(line, ':');
  });
  std::ptrdiff_t at_line_start = 0;
  std::string before;  // The start of this line, up to one byte more than a byte-order mark.
  bool first_line = true;
  stream_utf8(file, [&](ByteView piece) {
    for (const char character : text_of(piece)) {
      if (character == ':' && (before.empty() || (first_line && before == "\ufeff")))
        ++at_line_start;
      if (before.size() < 4) before += character;
      if (character != '\n') continue;
      before.clear();
      first_line = false;
    }
  });
  return at_line_start > 1 && at_line_start != records;
}

HexMemory read_intel_hex(const Source& file, std::uint64_t max_span) {
  // Records come in any order, so a first pass finds the extent and a second fills it.
  const Extent extent = measure(file, max_span);
  Bytes memory(extent.end - extent.first, erased_flash);
  std::vector<bool> written(memory.size());
  RecordReader reader;
  reader.read(file, [&](std::uint64_t address, ByteView bytes) {
    if (address < extent.first || address + bytes.size() > extent.end) {
      throw Error{Failure::retry, "the Intel HEX file changed while it was being read",
                  "wait until the build has finished, then try again"};
    }
    for (const std::uint8_t byte : bytes) {
      const std::size_t at = address - extent.first;
      if (written[at] && memory[at] != byte) {
        throw reader.fault("gives address " + address_text(address) + " a second, different value");
      }
      memory[at] = byte;
      written[at] = true;
      ++address;
    }
  });
  return {extent.first, std::move(memory), gaps_in(written, extent.first),
          reader.has_doubtful_address()};
}

void write_intel_hex(const Stream& bytes, std::uint64_t address, std::span<const Gap> gaps,
                     const Sink& out) {
  constexpr std::uint64_t bytes_per_record = 16;
  std::string text;
  Bytes pending;  // It ends at `address`, and crosses no multiple of bytes_per_record.
  std::uint64_t segment = UINT64_MAX;
  const auto end_record = [&] {
    if (pending.empty()) return;
    const std::uint64_t first = address - pending.size();
    if (std::exchange(segment, first >> 16) != first >> 16) {
      Bytes upper;
      append_big_endian(upper, segment, 2);
      append_record(text, linear_address, 0, upper);
    }
    append_record(text, data_record, first, std::exchange(pending, {}));
    if (text.size() >= sample_size) out(bytes_of(std::exchange(text, {})));
  };
  bytes([&](ByteView piece) {
    for (const std::uint8_t byte : piece) {
      while (!gaps.empty() && gaps.front().end <= address) gaps = gaps.subspan(1);
      const bool in_gap = !gaps.empty() && address >= gaps.front().first;
      if (in_gap || address % bytes_per_record == 0) end_record();
      if (!in_gap) pending.push_back(byte);
      ++address;
    }
  });
  end_record();
  append_record(text, end_of_file, 0, {});
  out(bytes_of(text));
}

}  // namespace hbsign::formats

// Intel HEX, by Intel's Hexadecimal Object File Format Specification. A record is ':' and then
// its count, address (2 bytes), type, data and checksum.
#include "formats/firmware/file_types.hpp"

namespace hbsign::formats {
namespace {

enum HexRecord : std::uint8_t {
  data_record = 0,
  end_of_file = 1,
  segment_address = 2,
  start_segment = 3,
  linear_address = 4,
  start_linear = 5,
};

class HexReader {
 public:
  explicit HexReader(Firmware& firmware) : firmware_{firmware} {}

  void read(const Source& file) {
    text_.read(file, [&](std::string_view digits) {
      if (ended_)
        throw text_.fault("has a record after the end-of-file record: were two files joined?");
      const ByteView record = text_.decode(digits, 5, 0);
      apply(record[3], std::uint64_t{record[1]} << 8 | record[2], record.subspan(4, record[0]));
    });
    if (!ended_)
      throw text_.fault("is the last, but no end-of-file record came: the file is cut short");
    firmware_.address_is_doubtful = shift_.value_or(0) != 0;
    firmware_.records_are_doubtful = text_.is_doubtful();
  }

 private:
  void apply(std::uint8_t type, std::uint64_t offset, ByteView value) {
    const auto expect_size = [&](std::size_t size) {
      if (value.size() != size) throw text_.fault("has a record of the wrong length for its type");
    };
    switch (type) {
      case data_record:
        // The specification wraps around here, and common tools do not, so neither is assumed.
        if ((segmented_ && offset + value.size() > 1U << 16) ||
            base_ + offset + value.size() > std::uint64_t{1} << 32) {
          throw text_.fault("has data that runs past the end of its segment");
        }
        if (!value.empty()) check_bases_agree();
        firmware_.put(base_ + offset, value);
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
        throw text_.fault("has a record of the unknown type " + std::to_string(type));
    }
  }

  // To some tools the last base counts, and objcopy adds the last one of each kind. Both find the
  // same bytes only if that shifts all data alike.
  void check_bases_agree() {
    const std::uint64_t shift = segment_base_ + linear_base_ - base_;
    if (std::exchange(shift_, shift).value_or(shift) == shift) return;
    throw text_.fault(
        "has data that tools place differently, since address records of the types 02 and 04 are "
        "mixed");
  }

  Firmware& firmware_;
  RecordReader text_{':', "Intel HEX"};
  std::uint64_t base_ = 0;
  std::uint64_t segment_base_ = 0;
  std::uint64_t linear_base_ = 0;
  std::optional<std::uint64_t> shift_;
  bool segmented_ = false;
  bool ended_ = false;
};

}  // namespace

void read_intel_hex(const Source& file, Firmware& firmware) { HexReader{firmware}.read(file); }

void write_intel_hex(const AddressedStream& firmware, std::uint64_t, const Sink& out) {
  std::string text;
  const auto add = [&](HexRecord type, std::uint64_t offset, ByteView value) {
    const std::array<std::uint8_t, 4> fields{static_cast<std::uint8_t>(value.size()),
                                             static_cast<std::uint8_t>(offset >> 8),
                                             static_cast<std::uint8_t>(offset), type};
    append_record(text, ":", fields, value, 0);
  };
  std::uint64_t segment = UINT64_MAX;
  for_each_record(firmware, [&](std::uint64_t address, ByteView bytes) {
    if (std::exchange(segment, address >> 16) != address >> 16) {
      out(bytes_of(text));
      text.clear();
      Bytes upper;
      append_big_endian(upper, segment, 2);
      add(linear_address, 0, upper);
    }
    add(data_record, address, bytes);
  });
  add(end_of_file, 0, {});
  out(bytes_of(text));
}

}  // namespace hbsign::formats

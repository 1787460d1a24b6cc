// Intel HEX, by Intel's Hexadecimal Object File Format Specification. A record is ':' and then
// its count, address (2 bytes), type, data and checksum.
#include "formats/firmware/file_types.hpp"

namespace hbsign::formats {
namespace {

enum HexRecord : std::uint8_t {
  data_record = 0,
  end_of_file = 1,
  segment_address = 2,
  start_segment = 3,  // An image has no field for an entry point, so both kinds are dropped.
  linear_address = 4,
  start_linear = 5,
};
constexpr std::size_t value_size_of_type[] = {0, 0, 2, 4, 2, 4};  // Data may have any.

}  // namespace

void read_intel_hex(const Source& file, Firmware& firmware) {
  RecordReader text{':', "Intel HEX"};
  std::uint64_t segment_base = 0;
  std::uint64_t linear_base = 0;
  bool segmented = false;  // Which of the two came last.
  std::optional<std::uint64_t> shift;
  const auto put = [&](std::uint64_t offset, ByteView data) {
    const std::uint64_t address = (segmented ? segment_base : linear_base) + offset;
    // The specification wraps around here, and common tools do not, so neither is assumed.
    if ((segmented && offset + data.size() > 1U << 16) || address + data.size() > 1ULL << 32)
      throw text.fault("has data that runs past the end of its segment");
    if (data.empty()) return;
    // To some tools the last base counts, and objcopy adds the last one of each kind. Both find the
    // same bytes only if that shifts all data alike.
    const std::uint64_t other_base = segmented ? linear_base : segment_base;
    if (std::exchange(shift, other_base).value_or(other_base) != other_base) {
      throw text.fault(
          "has data that tools place differently, since address records of the types 02 and 04 are "
          "mixed");
    }
    firmware.put(address, data);
  };

  std::uint8_t type = data_record;
  text.read(file, [&](std::string_view digits) {
    if (type == end_of_file)
      throw text.fault("has a record after the end-of-file record: were two files joined?");
    const ByteView record = text.decode(digits, 5, 0);
    const ByteView value = record.subspan(4, record[0]);
    type = record[3];
    if (type == data_record) return put(std::uint64_t{record[1]} << 8 | record[2], value);
    if (type > start_linear)
      throw text.fault("has a record of the unknown type " + std::to_string(type));
    if (value.size() != value_size_of_type[type])
      throw text.fault("has a record of the wrong length for its type");
    if (type == segment_address || type == linear_address) {
      segmented = type == segment_address;
      (segmented ? segment_base : linear_base) = read_big_endian(value) << (segmented ? 4 : 16);
    }
  });
  if (type != end_of_file)
    throw text.fault("is the last, but no end-of-file record came: the file is cut short");
  firmware.address_is_doubtful = shift.value_or(0) != 0;
  firmware.records_are_doubtful = text.is_doubtful();
}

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
      add(linear_address, 0, big_endian(segment, 2));
    }
    add(data_record, address, bytes);
  });
  add(end_of_file, 0, {});
  out(bytes_of(text));
}

}  // namespace hbsign::formats

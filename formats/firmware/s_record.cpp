// Motorola's S-records. A record is 'S', a digit for its type, and then its count, address, data
// and checksum. The count covers all that follows it.
#include "formats/firmware/file_types.hpp"

namespace hbsign::formats {
namespace {

// S0 is a title. S1 to S3 hold data, S5 and S6 count those records, and S7 to S9 end the file.
constexpr std::size_t address_width_of_type[] = {2, 2, 3, 4, 0, 2, 3, 4, 3, 2};

}  // namespace

void read_s_records(const Source& file, Firmware& firmware) {
  RecordReader text{'S', "S-record"};
  std::uint64_t data_records = 0;
  std::size_t type = 0;
  text.read(file, [&](std::string_view digits) {
    if (type >= 7) throw text.fault("has a record after the end record: were two files joined?");
    type = static_cast<std::size_t>(digits.front() - '0');
    const std::size_t width = address_width_of_type[type];
    if (width == 0) throw text.fault("has a record of the unknown type S4");
    const ByteView record = text.decode(digits.substr(1), 1, 0xff);
    if (record.size() < width + 2 || (type >= 5 && record.size() != width + 2))
      throw text.fault("has a record of the wrong length for its type");
    const std::uint64_t address = read_big_endian(record.subspan(1, width));
    const ByteView data = record.subspan(1 + width, record.size() - width - 2);
    if (type >= 1 && type <= 3) {
      if (address + data.size() > std::uint64_t{1} << 32)
        throw text.fault("has data that runs past address 0xffffffff");
      firmware.put(address, data);
      ++data_records;
    } else if ((type == 5 || type == 6) && address != data_records % (1ULL << 8 * width)) {
      throw text.fault("counts " + std::to_string(address) + " data records, but " +
                       std::to_string(data_records) + " came before it");
    }
  });
  // Tools that know no start address end with the count.
  if (type < 5) throw text.fault("is the last, but no count or end record: the file is cut short");
  firmware.records_are_doubtful = text.is_doubtful();
}

void write_s_records(const AddressedStream& firmware, std::uint64_t end, const Sink& out) {
  std::string text;
  const auto add = [&](std::size_t type, std::uint64_t address, ByteView data) {
    const std::size_t width = address_width_of_type[type];
    std::array<std::uint8_t, 5> fields{static_cast<std::uint8_t>(width + data.size() + 1)};
    for (std::size_t at = width; at > 0; --at, address >>= 8)
      fields[at] = static_cast<std::uint8_t>(address);
    const char start[] = {'S', static_cast<char>('0' + type)};
    append_record(text, {start, 2}, ByteView{fields}.first(1 + width), data, 0xff);
  };
  const std::size_t data_type = end <= 1U << 16 ? 1 : end <= 1U << 24 ? 2 : 3;
  std::uint64_t data_records = 0;
  add(0, 0, {});
  for_each_record(firmware, [&](std::uint64_t address, ByteView data) {
    add(data_type, address, data);
    ++data_records;
    if (text.size() < sample_size) return;
    out(bytes_of(text));
    text.clear();
  });
  if (data_records < 1U << 24) add(data_records < 1U << 16 ? 5 : 6, data_records, {});
  add(10 - data_type, 0, {});  // An image has no entry point to put here.
  out(bytes_of(text));
}

}  // namespace hbsign::formats

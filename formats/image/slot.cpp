// The rest of an image's slot: blank flash, and at its end the trailer in which MCUboot notes how
// far an update has got.
#include <algorithm>

#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t slot_magic_size = 16;
constexpr std::uint64_t usual_alignment = 8;
constexpr std::uint64_t usual_sector_size = 4096;

// Three words for each of 128 sectors, four flags and a magic, each as wide as the flash's
// alignment. A swap takes whole sectors for them, so a slot that may be made of such sectors loses
// them whole.
std::uint64_t usual_trailer_size(std::uint64_t slot_size, std::uint64_t alignment) {
  const std::uint64_t size = (3 * 128 + 4) * alignment + std::max(slot_magic_size, alignment);
  const std::uint64_t sector = slot_size % 1024 == 0 ? usual_sector_size : 1;
  return (size + sector - 1) / sector * sector;
}

// The flash's alignment, if the file ends in the magic of a trailer.
std::optional<std::uint64_t> trailer_alignment(const Source& image) {
  const Bytes magic = read_part(image, image.size() - slot_magic_size, slot_magic_size);
  if (to_hex(magic) == "77c295f360d2ef7f3552500f2cb67980") return 8;
  if (!to_hex(magic).ends_with("2de15d29410b8d77679c110f1f8a")) return std::nullopt;
  return read_little_endian(ByteView{magic}.first(2));
}

// Whether these bytes are all 0x00, or all 0xff. A gap in Intel HEX reads as 0xff, so zeros pass
// only if they run on from what precedes them.
bool is_blank(const Source& file, std::uint64_t first, std::uint64_t end) {
  bool zeros = true;
  bool erased = true;
  part_of(stream_of(file), first, end)([&](ByteView piece) {
    for (const std::uint8_t byte : piece) {
      zeros = zeros && byte == 0;
      erased = erased && byte == erased_flash;
    }
  });
  return zeros || erased;
}

}  // namespace

void check_room_for_trailer(const EnvelopeOptions& options, std::uint64_t end) {
  const FormatOptions& given = options.given;
  if (given.trailer_size && !given.slot_size)
    throw Error{Failure::usage, "a trailer needs a slot to end", "add --slot-size"};
  if (!given.slot_size) return;
  const bool is_for_mcuboot = options.format != Format::image || given.add_signature;
  const std::uint64_t trailer = given.trailer_size.value_or(
      is_for_mcuboot ? usual_trailer_size(*given.slot_size, usual_alignment) : 0);
  if (end + trailer <= *given.slot_size) return;
  throw Error{Failure::usage,
              "the signed image would leave " + std::to_string(*given.slot_size - end) +
                  " bytes of the slot free, and MCUboot's trailer takes " + std::to_string(trailer),
              "shrink the firmware; if your loader keeps less free, give that as --trailer-size"};
}

void check_room_in_slot(const Source& slot, std::uint64_t old_end, std::uint64_t end,
                        const FormatOptions& given) {
  // A smaller slot size says where the trailer really starts.
  const std::uint64_t size = std::min(slot.size(), given.slot_size.value_or(UINT64_MAX));
  const std::optional<std::uint64_t> alignment = trailer_alignment(slot);
  const std::uint64_t trailer = given.trailer_size.value_or(
      alignment && size == slot.size() ? usual_trailer_size(size, *alignment) : 0);
  const std::string needed =
      "the signature needs " + std::to_string(end - old_end) + " bytes after the image, ";
  if (end + trailer > size) {
    throw Error{
        Failure::usage,
        needed + "and the slot has room for " +
            std::to_string(size - std::min(old_end + trailer, size)) +
            (trailer > 0 ? " before a trailer of " + std::to_string(trailer) : ""),
        std::string{"shrink the firmware, or use a key with shorter signatures"} +
            (trailer > 0 ? "; if your loader keeps less free, give that as --trailer-size" : "")};
  }
  if (is_blank(slot, old_end, end)) return;
  throw Error{Failure::usage, needed + "but there is no room: other data stands there",
              "add the signature before joining the image to other data"};
}

bool reaches_far_past_image(const Source& file) {
  return file.size() - parse_image(file).end > usual_sector_size && !trailer_alignment(file);
}

bool has_data_after_image(const Source& file) {
  constexpr std::uint64_t widest_alignment = 32;
  const std::uint64_t first = parse_image(file).end;
  const std::optional<std::uint64_t> alignment = trailer_alignment(file);
  if (!alignment) return !is_blank(file, first, file.size());

  // The flag image_ok, 0 or 1, may stand before the magic, each padded to the alignment.
  const std::uint64_t magic = file.size() - slot_magic_size;
  const std::uint64_t from_end = *alignment + std::max<std::uint64_t>(*alignment, slot_magic_size);
  const std::uint64_t flag = file.size() - from_end;
  const bool has_flag = *alignment <= widest_alignment && first + from_end <= file.size() &&
                        read_part(file, flag, 1).front() <= 1;
  if (!has_flag) return !is_blank(file, first, magic);
  return !is_blank(file, first, flag) || !is_blank(file, flag + 1, flag + *alignment) ||
         !is_blank(file, flag + *alignment, magic);
}

}  // namespace hbsign::formats

#include "formats/image/firmware.hpp"

#include "formats/codec/armour.hpp"
#include "formats/codec/intel_hex.hpp"
#include "formats/codec/text.hpp"
#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

void refuse_unless_flashable(ByteView start) {
  if (text_of(start).starts_with("\177ELF")) {
    throw Error{Failure::usage, "the input is an ELF file, not the bytes that go into flash",
                "convert it with \"objcopy -O binary\" or \"objcopy -O ihex\" and sign the result"};
  }
  if (looks_like_image(start)) {
    throw Error{Failure::usage, "the input is already an image: it starts with an image header",
                "sign the firmware that it was made from; \"hbsign inspect\" describes the image"};
  }
}

// Signing records as a raw binary would succeed, and give an image that cannot boot.
void refuse_unread_records(const std::string& text) {
  std::string spelled = text;
  for_each_line(MemorySource{to_bytes(bytes_of(text))}, [&](std::string_view line) {
    if (line.size() >= 10 && line[0] == 'S' && line[1] >= '0' && line[1] <= '3' &&
        from_hex(line.substr(2))) {
      throw Error{Failure::usage, "the input is a Motorola S-record file",
                  "convert it with \"objcopy -I srec -O binary\" and sign the result"};
    }
    spelled += text_of(from_hex_or_base64(line).value_or(Bytes{}));
  });
  if (has_intel_hex_record(spelled)) {
    throw Error{Failure::usage,
                "the input has records behind other text on a line, or is Intel HEX wrapped in "
                "base64 or hexadecimal",
                "take out all but the records, or unwrap them with \"base64 -d\" or \"xxd -r -p\""};
  }
}

}  // namespace

Firmware::Firmware(const Source& file) : file_{file} {
  if (looks_like_intel_hex(file)) {
    decoded_.emplace(read_intel_hex(file));
  } else if (const std::optional<std::string> text = as_text(read_start(file, sample_size))) {
    refuse_unread_records(*text);
  }
  refuse_unless_flashable(read_start(binary(), HBS_IMAGE_HEADER_SIZE));
}

}  // namespace hbsign::formats

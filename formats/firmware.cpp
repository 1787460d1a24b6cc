#include "formats/firmware.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "formats/armour.hpp"
#include "formats/image.hpp"
#include "formats/intel_hex.hpp"
#include "formats/text.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t kSampleSize = 64 << 10;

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

bool looks_like_s_record(std::string_view line) {
  constexpr std::size_t kShortest = 10;
  return line.size() >= kShortest && line[0] == 'S' && line[1] >= '0' && line[1] <= '3' &&
         from_hex(line.substr(2)).has_value();
}

bool any_line(const std::string& text, bool (*test)(std::string_view)) {
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    if (test(line)) return true;
  }
  return false;
}

bool spells_intel_hex(std::string_view text) {
  std::string digits{text};
  std::erase_if(digits, [](char c) { return c == ' ' || c == '\n' || c == '"' || c == '\''; });
  digits.resize(digits.size() / 4 * 4);  // The sample may end anywhere.
  return std::ranges::any_of(
      std::array{from_hex(digits), from_base64(digits)}, [](const std::optional<Bytes>& bytes) {
        return bytes &&
               (looks_like_intel_hex(*bytes) || has_intel_hex_record(as_text(*bytes).value_or("")));
      });
}

// Signing one of these as a raw binary would succeed, and give an image that cannot boot.
void refuse_other_spellings(ByteView start) {
  const std::optional<std::string> text = as_text(start);
  if (!text) return;
  if (any_line(*text, looks_like_s_record)) {
    throw Error{Failure::usage, "the input is a Motorola S-record file",
                "convert it with \"objcopy -I srec -O binary\" and sign the result"};
  }
  if (has_intel_hex_record(*text)) {
    throw Error{Failure::usage, "the input has Intel HEX records, but behind other text on a line",
                "take out what stands before the first record, or sign the raw binary"};
  }
  if (spells_intel_hex(*text) || any_line(*text, spells_intel_hex)) {
    throw Error{Failure::usage, "the input is Intel HEX wrapped in base64 or hexadecimal",
                "unwrap it with \"base64 -d\" or \"xxd -r -p\" and sign the result"};
  }
}

}  // namespace

void check_hex_size(const Source& file) {
  if (file.size() > max_hex_file_size && looks_like_intel_hex(read_start(file, kSampleSize))) {
    throw Error{Failure::usage,
                "the Intel HEX file is larger than the limit of " +
                    std::to_string(max_hex_file_size >> 20) + " MiB",
                "sign the raw binary"};
  }
}

Firmware::Firmware(const Source& file) : file_{file} {
  const Bytes start = read_start(file, kSampleSize);
  if (looks_like_intel_hex(start)) {
    decoded_.emplace(read_intel_hex(file));
  } else {
    refuse_other_spellings(start);
  }
  refuse_unless_flashable(read_start(binary(), HBS_IMAGE_HEADER_SIZE));
}

}  // namespace hbsign::formats

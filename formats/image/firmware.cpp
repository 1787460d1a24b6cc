#include "formats/image/firmware.hpp"

#include <strings.h>

#include <algorithm>
#include <filesystem>

#include "formats/codec/armour.hpp"
#include "formats/codec/text.hpp"
#include "formats/image/image.hpp"
#include "formats/wolfboot/wolfboot.hpp"

namespace hbsign::formats {
namespace {

std::shared_ptr<const Source> borrowed(const Source& source) {
  return {std::shared_ptr<const Source>{}, &source};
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
                "take out all but the records, or unwrap them with \"base64 -d\" or \"xxd -r -p\"; "
                "--input-format bin signs the text itself"};
  }
}

}  // namespace

void check_firmware_size(const Source& content, const FormatOptions& options) {
  if (options.input_format != "bin") check_hex_size(content);
  const std::uint64_t room = options.header_in_place ? header_size_of(options) : 0;
  if (content.size() > room + UINT32_MAX) {
    throw Error{Failure::usage, "the body of an image must be smaller than 4 GiB",
                "sign a manifest with the file's hash, or use --format raw or cms, which have no "
                "limit unless --attached"};
  }
}

bool is_decoded_in_memory(Format format, const Source& content) {
  return row_of(format).kind == FormatKind::image && looks_like_intel_hex(content);
}

bool is_named_as_hex(Format format, const std::string& path) {
  const std::string suffix = std::filesystem::path{path}.extension();
  return row_of(format).kind == FormatKind::image &&
         (strcasecmp(suffix.c_str(), ".hex") == 0 || strcasecmp(suffix.c_str(), ".ihex") == 0);
}

void choose_output_format(Format format, FormatOptions& given, const std::string& path) {
  if (!given.output_format && is_named_as_hex(format, path)) given.output_format = "hex";
}

void check_input_name(Format format, const FormatOptions& given, const std::string& path,
                      const Source& content) {
  if (!given.input_format && is_named_as_hex(format, path)) check_is_intel_hex(content);
}

void check_is_intel_hex(const Source& content) {
  if (looks_like_intel_hex(content)) return;
  if (const auto text = as_text(read_start(content, sample_size))) refuse_unread_records(*text);
  throw Error{Failure::usage,
              "the input should be Intel HEX, but no line of it starts with a record",
              "export it again from your build; --input-format bin signs its bytes as they are"};
}

std::shared_ptr<const Source> flashed_bytes(const Source& file) {
  const Bytes start = read_start(file, 4);
  if (looks_like_image(start) || looks_like_wolfboot(start) || !looks_like_intel_hex(file))
    return borrowed(file);
  check_hex_size(file);
  try {
    return std::make_shared<MemorySource>(read_intel_hex(file, max_hex_image_span).bytes);
  } catch (const Error& error) {
    if (error.failure() != Failure::usage) throw;
    throw malformed(error.what());
  }
}

void check_not_rolled_back(std::uint32_t security_counter, const Policy& policy) {
  if (security_counter >= policy.min_security_counter) return;
  throw Error{Failure::invalid,
              "the image is signed, but its security counter, " + std::to_string(security_counter) +
                  ", is below the minimum of " + std::to_string(policy.min_security_counter),
              "use a newer image"};
}

FirmwareEnvelope::FirmwareEnvelope(const Source& content, const FormatOptions& given)
    : content_{content}, held_{borrowed(content)} {
  if (given.input_format == "hex") check_is_intel_hex(content);
  if (given.input_format != "bin" && looks_like_intel_hex(content)) {
    HexMemory memory = read_intel_hex(content, max_hex_span);
    held_ = std::make_shared<MemorySource>(std::move(memory.bytes));
    input_address_ = memory.address;
    gaps_ = std::move(memory.gaps);
    address_is_doubtful_ = memory.address_is_doubtful;
  } else if (!given.input_format) {
    examine_unconverted();
  }

  const Bytes start = read_start(firmware(), 4);
  if (given.input_format != "bin" && text_of(start) == "\177ELF") {
    throw Error{Failure::usage, "the input is an ELF file, not the bytes that go into flash",
                "convert it to a binary or Intel HEX; if it is meant so, add --input-format bin; "
                "\"objcopy -O binary\" converts it"};
  }
  if (given.add_signature) return;
  if (start.empty()) {
    warnings_.emplace_back(Failure::usage, "is empty, so its image holds no firmware",
                           "check the build that made it");
  }
  if (const std::optional<std::string> gap = far_gap()) {
    warnings_.emplace_back(Failure::usage, "has " + *gap + ", which the image fills with 0xff",
                           "leave out other memories, such as option bytes");
  }
}

void FirmwareEnvelope::examine_unconverted() {
  const Bytes sample = read_start(content_, sample_size);
  const std::optional<std::string> text = as_text(sample);
  if (text) refuse_unread_records(*text);
  if (text_of(sample).starts_with("UF2\nWQ]\x9e")) {
    warnings_.emplace_back(
        Failure::usage, "is a UF2 file, and its blocks become the firmware as they are",
        "convert it to a binary or Intel HEX; if it is meant so, add --input-format bin");
  } else if (text && !text->empty() && sample != Bytes(sample.size(), erased_flash)) {
    warnings_.emplace_back(
        Failure::usage, "is text, and that text becomes the firmware",
        "convert it to a binary or Intel HEX; if it is meant so, add --input-format bin");
  }
}

std::optional<std::string> FirmwareEnvelope::far_gap() const {
  constexpr std::uint64_t far = 64 << 10;
  const auto size_of = [](const Gap& gap) { return gap.end - gap.first; };
  const auto widest = std::ranges::max_element(gaps_, {}, size_of);
  if (widest == gaps_.end() || size_of(*widest) <= far) return std::nullopt;
  return "a gap of " + std::to_string(size_of(*widest)) + " bytes from " +
         address_text(widest->first) + " to " + address_text(widest->end);
}

Stream FirmwareEnvelope::firmware_stream() const {
  return [this](const Sink& sink) {
    if (held_) return held_->stream(sink);
    sink(read_intel_hex(content_, max_hex_span).bytes);
  };
}

void FirmwareEnvelope::check_slot(const FormatOptions& given, std::uint64_t image_size) const {
  if (!given.slot_size || image_size <= *given.slot_size) return;
  const std::optional<std::string> gap = given.add_signature ? std::nullopt : far_gap();
  throw Error{Failure::usage,
              "the signed image would have " + std::to_string(image_size) + " bytes, which is " +
                  std::to_string(image_size - *given.slot_size) + " more than --slot-size" +
                  (gap ? "; the input has " + *gap : ""),
              "shrink the firmware, or use a key with shorter signatures"};
}

void FirmwareEnvelope::place(const FormatOptions& given, std::uint64_t size, std::uint64_t in_front,
                             std::uint64_t kept_from) {
  if (input_address_) held_.reset();
  if (given.output_format != "hex") {
    if (!given.hex_address) return;
    throw Error{Failure::usage, "a binary image has no address",
                "name the output NAME.hex, add --output-format hex, or leave out --hex-address"};
  }
  if (!given.hex_address && address_is_doubtful_) {
    throw Error{Failure::usage,
                "tools differ on the input's address, since it mixes address records of the types "
                "02 and 04",
                "add --hex-address with the address of the image's header"};
  }
  const std::uint64_t input = input_address_.value_or(0);
  if (!given.hex_address && (!input_address_ || input < in_front)) {
    throw Error{Failure::usage,
                input_address_ ? "the header would start below address 0"
                               : "a binary input does not say at which address its image starts",
                "add --hex-address with the address of the image's header"};
  }
  const std::uint64_t address = given.hex_address.value_or(input - in_front);
  if (size > max_hex_image_span || address + size > std::uint64_t{1} << 32) {
    throw Error{Failure::usage,
                "an image in Intel HEX is limited to 34 MiB, and must end by address 0xffffffff",
                "write it as a binary"};
  }
  output_address_ = address;
  std::erase_if(gaps_, [&](const Gap& gap) { return gap.end - input <= kept_from; });
  for (Gap& gap : gaps_)
    gap = {address + std::max(gap.first - input, kept_from), address + gap.end - input};
}

void FirmwareEnvelope::write(std::optional<Counter> counter, ByteView signature,
                             const Sink& out) const {
  const Stream binary = [&](const Sink& sink) { write_binary(counter, signature, sink); };
  if (!output_address_) return binary(out);
  write_intel_hex(binary, *output_address_, gaps_, out);
}

}  // namespace hbsign::formats

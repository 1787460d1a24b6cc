#include "formats/firmware/firmware_files.hpp"

#include <algorithm>

#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::uint64_t default_max_gap = 64 << 10;

const FileType* input_type_of(const Source& content, const FormatOptions& given) {
  if (!given.input_format) return file_type_of(content);
  const FileType* const promised = file_type_named(*given.input_format);
  if (promised != nullptr) check_file_type(*promised, content, given);
  return promised;
}

void check_gaps(const Firmware& firmware, std::uint64_t max_gap) {
  std::pair<std::uint64_t, std::uint64_t> widest{0, 0};  // Its size and its start.
  std::uint64_t end = firmware.address();
  firmware.for_each_piece([&](std::uint64_t address, ByteView bytes) {
    widest = std::max(widest, {address - end, end});
    end = address + bytes.size();
  });
  const auto [size, start] = widest;
  if (size <= max_gap) return;
  throw Error{
      Failure::usage,
      "the file has a gap of " + std::to_string(size) + " bytes from " + address_text(start) +
          " to " + address_text(start + size) + ", which the image would fill with 0xff",
      "leave out other memories, such as option bytes; if the gap is meant, add --max-gap " +
          std::to_string(size)};
}

}  // namespace

void check_firmware_size(const Source& content, const FormatOptions& given) {
  if (given.input_format != "bin") file_type_of(content);
  const std::uint64_t room = given.header_in_place ? header_size_of(given) : 0;
  if (content.size() <= room + UINT32_MAX) return;
  throw Error{Failure::usage, "the body of an image must be smaller than 4 GiB",
              "sign a manifest with the file's hash, or use a format without a limit: raw or cms"};
}

FirmwareFiles::FirmwareFiles(const Source& content, const EnvelopeOptions& options)
    : content_{content},
      given_{options.given},
      output_type_{file_type_named(given_.output_format.value_or(""))} {
  const FileType* const type = input_type_of(content, given_);
  if (type == nullptr) {
    if (!given_.input_format) refusal_ = why_not_binary(content, given_);
    if (refusal_ && given_.add_signature) throw Error{*refusal_};
    return;
  }
  decoded_ = read_firmware(*type, content, max_firmware_span);
  if (!given_.add_signature) check_gaps(*decoded_, given_.max_gap.value_or(default_max_gap));

  // In a request of several files, the firmware goes when this object does and each later pass
  // decodes it again, so that one body is held at a time.
  const std::shared_ptr<const Firmware> kept = options.is_alone ? decoded_ : nullptr;
  decode_ = [&content, type, kept, lent = std::weak_ptr{decoded_}] {
    const std::shared_ptr<const Firmware> held = kept ? kept : lent.lock();
    return held ? held : read_firmware(*type, content, max_firmware_span);
  };
}

Stream FirmwareFiles::stream() const {
  if (!reads_addresses()) return stream_of(content_);
  return [decode = decode_](const Sink& sink) { decode()->stream(sink); };
}

std::optional<std::uint64_t> FirmwareFiles::place(
    std::uint64_t in_front, std::optional<std::uint64_t> signed_address) const {
  const std::optional<std::uint64_t> address = given_.hex_address;
  if (output_type_ == nullptr && address) {
    throw Error{Failure::usage, "a binary image has no address",
                "name the output NAME.hex, or leave out --hex-address"};
  }
  if (address && signed_address && address != signed_address) {
    throw Error{Failure::usage,
                "the image is signed for the address " + address_text(*signed_address),
                "leave out --hex-address"};
  }
  if (output_type_ == nullptr || address) return address;
  if (signed_address) return signed_address;
  const auto no_address = [](const std::string& cause) {
    return Error{Failure::usage, cause, "add --hex-address with the address of the image's header"};
  };
  if (!decoded_) throw no_address("a binary input does not say at which address its image starts");
  if (decoded_->address() < in_front) throw no_address("the header would start below address 0");
  if (decoded_->address_is_doubtful) {
    throw no_address(
        "tools differ on the input's address, since it mixes address records of the types 02 and "
        "04");
  }
  return decoded_->address() - in_front;
}

Envelope::Write FirmwareFiles::writer(const Envelope::Write& binary, std::uint64_t size,
                                      std::optional<std::uint64_t> address) const {
  if (given_.slot_size && size > *given_.slot_size) {
    throw Error{Failure::usage,
                "the signed image would have " + std::to_string(size) + " bytes, which is " +
                    std::to_string(size - *given_.slot_size) + " more than --slot-size",
                "shrink the firmware, or use a key with shorter signatures"};
  }
  if (!address) return binary;
  const std::uint64_t span = std::max(size, firmware().size());
  if (span > max_image_span || *address > (std::uint64_t{1} << 32) - span) {
    throw Error{Failure::usage,
                "an image with addresses is limited to 34 MiB, and must end by address 0xffffffff",
                "write it as a binary"};
  }
  const bool keeps_gaps = reads_addresses() && span > size;
  return [=, start = *address, type = output_type_, decode = decode_](
             std::optional<Counter> counter, ByteView signature, const Sink& out) {
    const Stream bytes = [&](const Sink& sink) { binary(counter, signature, sink); };
    const AddressedStream image = [&](const AddressedSink& put) {
      std::uint64_t next = start;
      part_of(bytes, 0, keeps_gaps ? size : UINT64_MAX)(
          [&](ByteView piece) { put(std::exchange(next, next + piece.size()), piece); });
      if (!keeps_gaps) return;
      const std::shared_ptr<const Firmware> input = decode();
      input->for_each_piece([&](std::uint64_t old_address, ByteView piece) {
        const std::uint64_t at = old_address - input->address() + start;
        const std::uint64_t done = std::clamp(next, at, at + piece.size()) - at;
        put(at + done, piece.subspan(done));
      });
    };
    type->write(image, start + span, out);
  };
}

}  // namespace hbsign::formats

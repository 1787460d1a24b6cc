#include "formats/firmware/firmware_envelope.hpp"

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

FirmwareEnvelope::FirmwareEnvelope(const Source& content, const FormatOptions& given)
    : content_{content},
      input_type_{input_type_of(content, given)},
      output_type_{file_type_named(given.output_format.value_or(""))} {
  if (input_type_ == nullptr) {
    if (!given.input_format) refusal_ = why_not_binary(content, given);
    if (refusal_ && given.add_signature) throw Error{*refusal_};
    return;
  }
  decoded_ = decode();
  if (!given.add_signature) check_gaps(*decoded_, given.max_gap.value_or(default_max_gap));
}

std::shared_ptr<const Firmware> FirmwareEnvelope::decode() const {
  return decoded_ ? decoded_ : read_firmware(*input_type_, content_, max_firmware_span);
}

Stream FirmwareEnvelope::firmware_stream() const {
  return [this](const Sink& sink) {
    reads_addresses() ? decode()->stream(sink) : content_.stream(sink);
  };
}

void FirmwareEnvelope::place(const FormatOptions& given, std::uint64_t in_front,
                             std::optional<std::uint64_t> signed_address) {
  address_ = given.hex_address;
  if (output_type_ == nullptr && address_) {
    throw Error{Failure::usage, "a binary image has no address",
                "name the output NAME.hex, or leave out --hex-address"};
  }
  if (address_ && signed_address && address_ != signed_address) {
    throw Error{Failure::usage,
                "the image is signed for the address " + address_text(*signed_address),
                "leave out --hex-address"};
  }
  if (output_type_ == nullptr) return;
  if (signed_address) address_ = signed_address;
  if (address_) return;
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
  address_ = decoded_->address() - in_front;
}

void FirmwareEnvelope::finish(const EnvelopeOptions& options, std::uint64_t size) {
  const FormatOptions& given = options.given;
  if (given.slot_size && size > *given.slot_size) {
    throw Error{Failure::usage,
                "the signed image would have " + std::to_string(size) + " bytes, which is " +
                    std::to_string(size - *given.slot_size) + " more than --slot-size",
                "shrink the firmware, or use a key with shorter signatures"};
  }
  image_size_ = size;
  input_size_ = firmware().size();
  const std::uint64_t span = std::max(image_size_, input_size_);
  if (address_ && (span > max_image_span || *address_ > (std::uint64_t{1} << 32) - span)) {
    throw Error{Failure::usage,
                "an image with addresses is limited to 34 MiB, and must end by address 0xffffffff",
                "write it as a binary"};
  }
  if (!options.is_alone) decoded_.reset();
}

void FirmwareEnvelope::write(std::optional<Counter> counter, ByteView signature,
                             const Sink& out) const {
  const Stream binary = [&](const Sink& sink) { write_binary(counter, signature, sink); };
  if (!address_) return binary(out);
  const bool keeps_gaps = reads_addresses() && input_size_ > image_size_;
  const AddressedStream image = [&, start = *address_](const AddressedSink& put) {
    std::uint64_t next = start;
    part_of(binary, 0, keeps_gaps ? image_size_ : UINT64_MAX)(
        [&](ByteView piece) { put(std::exchange(next, next + piece.size()), piece); });
    if (!keeps_gaps) return;
    const std::shared_ptr<const Firmware> input = decode();
    input->for_each_piece([&](std::uint64_t address, ByteView piece) {
      const std::uint64_t at = address - input->address() + start;
      const std::uint64_t done = std::clamp(next, at, at + piece.size()) - at;
      put(at + done, piece.subspan(done));
    });
  };
  output_type_->write(image, *address_ + std::max(image_size_, input_size_), out);
}

}  // namespace hbsign::formats

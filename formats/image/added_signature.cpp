// One more signature on an image that another tool has made. Only the unprotected area changes:
// it grows into the blank bytes after it, so whatever follows keeps its offset.
#include <algorithm>

#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::uint32_t flags_encrypted = 0x04 | 0x08;  // With AES-128 or AES-256.

void refuse_changes_to_signed_bytes(const EnvelopeOptions& options) {
  const FormatOptions& given = options.given;
  if (options.with_counter) {
    throw Error{
        Failure::usage,
        "the image's signed bytes stay as they are, so they have no place for a tuning counter",
        "add --tune-in randomizer, or sign without tuning"};
  }
  if (given.image_version || given.security_counter || given.load_address || given.header_size ||
      given.header_in_place) {
    throw Error{Failure::usage,
                "the image's signed bytes stay as they are, so no option can set its header or "
                "security counter",
                "give those to the tool that makes the image"};
  }
}

ImageLayout parse_input(const Source& image) {
  try {
    return parse_image(image);
  } catch (const Error& error) {
    if (error.failure() != Failure::invalid) throw;
    throw Error{
        Failure::usage, error.what(),
        "--add-signature takes an image as imgtool makes it; leave it out for plain firmware"};
  }
}

// For an image that something follows, from `end` on.
void check_room(const Source& image, std::uint64_t end, std::uint64_t new_end,
                const FormatOptions& given) {
  // A smaller slot size says how large the trailer really is, and has been checked.
  const bool limit_given = given.slot_size && *given.slot_size < image.size();
  const std::optional<std::uint64_t> alignment =
      limit_given ? std::nullopt : trailer_alignment(image);
  const std::uint64_t reserved = alignment ? slot_trailer_size(*alignment) : 0;
  const std::string needed =
      "the signature needs " + std::to_string(new_end - end) + " bytes after the image, ";
  if (new_end + reserved > image.size()) {
    const std::uint64_t left = image.size() - std::min(end + reserved, image.size());
    throw Error{Failure::usage,
                needed + "and the slot has room for " + std::to_string(left) +
                    (alignment ? " before a trailer of " + std::to_string(reserved) : ""),
                "shrink the firmware or use a key with shorter signatures; if the trailer is "
                "smaller, give the rest of the slot as --slot-size"};
  }
  const Bytes room = read_span(image, {end, static_cast<std::uint32_t>(new_end - end)});
  if (room != Bytes(room.size(), 0) && room != Bytes(room.size(), erased_flash)) {
    throw Error{Failure::usage, needed + "but there is no room: other data stands there",
                "add the signature before joining the image to other data"};
  }
}

class AddedSignature final : public FirmwareEnvelope {
 public:
  AddedSignature(const Source& content, const EnvelopeOptions& options)
      : FirmwareEnvelope{content, options.given}, entries_{options} {
    const auto [info, trailer] = parse_input(firmware());
    if ((info.flags & flags_encrypted) != 0) {
      throw Error{Failure::usage, "the image is encrypted, and its signatures cover the plain text",
                  "make the image without encryption, and add the signature to that"};
    }
    if (trailer.image_hash.size != 32) {
      throw Error{Failure::usage, "the image has no SHA-256 entry",
                  "make it again with SHA-256 as its hash"};
    }
    const Stream signed_bytes = part_of(firmware_stream(), 0, info.signed_size);
    const Bytes hash = digest_of("sha256", signed_bytes);
    if (hash != read_span(firmware(), trailer.image_hash)) {
      throw Error{Failure::usage,
                  "the image does not have the hash that it states: it was changed or damaged",
                  "make it again, and do not use this one"};
    }
    message_ = options.format == Format::image ? Message{signed_bytes, {}, {}}
                                               : Message{nullptr, hash, {}};
    facts_.image_version = version_text(info.version);
    if (info.has_security_counter) facts_.security_counter = info.security_counter;

    area_start_ = info.signed_size;
    area_ =
        read_span(firmware(), {area_start_, static_cast<std::uint32_t>(trailer.end - area_start_)});
    const std::size_t area_size = entries_.area_size(area_.size());
    std::ranges::copy(little_endian(area_size, 2), area_.begin() + 2);
    const std::uint64_t new_end = area_start_ + area_size;
    check_slot(options.given, new_end);
    if (firmware().size() > trailer.end) {
      check_room(firmware(), trailer.end, new_end, options.given);
    } else if (const auto warning = trailer_warning(options, new_end)) {
      warnings_.push_back(*warning);
    }
    if (options.given.output_format == "hex" && has_data_after_image(firmware())) {
      throw Error{Failure::usage,
                  "other data follows the image, and in Intel HEX that would not verify",
                  "add the signature before joining the image to other data"};
    }
    place(options.given, std::max(new_end, firmware().size()), 0, new_end);
  }

 private:
  void write_binary(std::optional<Counter>, ByteView signature, const Sink& out) const override {
    Bytes area = area_;
    append(area, entries_.encode(signature));
    const std::uint64_t area_end = area_start_ + area.size();
    std::uint64_t at = 0;
    firmware_stream()([&](ByteView piece) {
      const std::uint64_t next = at + piece.size();
      if (at < area_start_) out(piece.first(std::min(area_start_, next) - at));
      if (at <= area_start_ && area_start_ < next) out(area);
      if (next > area_end) out(piece.last(next - std::max(area_end, at)));
      at = next;
    });
  }

  SignatureEntries entries_;
  std::uint64_t area_start_;
  Bytes area_;  // As it was, but with its new size.
};

}  // namespace

std::unique_ptr<Envelope> make_added_signature(const Source& image,
                                               const EnvelopeOptions& options) {
  refuse_changes_to_signed_bytes(options);
  return std::make_unique<AddedSignature>(image, options);
}

}  // namespace hbsign::formats

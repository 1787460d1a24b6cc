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
    throw no_place_for_counter(
        "the image's signed bytes stay as they are, so they have no place for a tuning counter",
        options.key, UINT64_MAX);
  }
  if (given.image_version || given.security_counter || given.load_address || given.header_size ||
      given.header_in_place) {
    throw Error{Failure::usage,
                "the image's signed bytes stay as they are, so no option can set its header or "
                "security counter",
                "give those to the tool that makes the image"};
  }
}

// What `verify` would call not valid is bad input here.
ImageLayout parse_input(const Source& image, const PublicKey& key) try {
  ImageLayout layout = parse_image(image);
  std::vector<ImageEntry> with_ours = layout.unprotected_entries;
  with_ours.insert(with_ours.end(), 2, {HBS_TLV_KEY_HASH, Bytes(32)});
  check_unprotected_entries(with_ours, key);
  return layout;
} catch (const Error& error) {
  if (error.failure() != Failure::invalid) throw;
  throw Error{
      Failure::usage, error.what(),
      "--add-signature takes an image as imgtool makes it; leave it out for plain firmware"};
}

class AddedSignature final : public FirmwareEnvelope {
 public:
  AddedSignature(const Source& content, const EnvelopeOptions& options)
      : FirmwareEnvelope{content, options.given}, entries_{options} {
    const ImageLayout layout = parse_input(firmware(), options.key);
    const hbs_image_info& info = layout.info;
    if ((info.flags & flags_encrypted) != 0) {
      throw Error{Failure::usage, "the image is encrypted, and its signatures cover the plain text",
                  "make the image without encryption, and add the signature to that"};
    }
    const auto stated =
        std::ranges::find(layout.unprotected_entries, HBS_TLV_SHA256, &ImageEntry::type);
    if (stated == layout.unprotected_entries.end()) {
      throw Error{Failure::usage, "the image has no SHA-256 entry",
                  "make it again with SHA-256 as its hash"};
    }
    const Stream signed_bytes = part_of(firmware_stream(), 0, info.signed_size);
    const Bytes hash = digest_of("sha256", signed_bytes);
    if (hash != stated->value) {
      throw Error{Failure::usage,
                  "the image does not have the hash that it states: it was changed or damaged",
                  "make it again, and do not use this one"};
    }
    message_ = options.format == Format::image ? Message{signed_bytes, {}, {}}
                                               : Message{nullptr, hash, {}};
    facts_.image_version = version_text(info.version);
    if (info.has_security_counter) facts_.security_counter = info.security_counter;

    area_start_ = info.signed_size;
    area_ = read_part(firmware(), area_start_, layout.end - area_start_);
    const std::size_t area_size = entries_.area_size(area_.size());
    std::ranges::copy(little_endian(area_size, 2), area_.begin() + 2);
    const std::uint64_t new_end = area_start_ + area_size;
    const bool is_padded = firmware().size() > layout.end;
    if (is_padded) check_room_in_slot(firmware(), layout.end, new_end, options.given);
    place(options.given, 0, layout.signed_address());
    if (address() && has_data_after_image(firmware())) {
      throw Error{Failure::usage,
                  "other data follows the image, and with addresses that would not verify",
                  "add the signature before joining the image to other data"};
    }
    finish(options.given, new_end);
    if (!is_padded) check_room_for_trailer(options, new_end);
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

// One more signature on an image that another tool has made. Only the unprotected area changes:
// it grows into the blank bytes after it, so whatever follows keeps its offset.
#include <algorithm>

#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

void refuse_changes_to_signed_bytes(const EnvelopeOptions& options) {
  const FormatOptions& given = options.given;
  if (options.with_counter) {
    throw no_place_for_counter(
        "the image's signed bytes stay as they are, so they have no place for a tuning counter",
        options.key, UINT64_MAX);
  }
  if (given.image_version || given.security_counter || given.load_address || given.header_size ||
      given.header_in_place || !given.tlv.empty()) {
    throw Error{Failure::usage,
                "the image's signed bytes stay as they are, so no option can set its header or "
                "protected entries",
                "give those to the tool that makes the image"};
  }
}

class AddedSignature final : public FirmwareEnvelope {
 public:
  AddedSignature(const Source& content, const EnvelopeOptions& options)
      : FirmwareEnvelope{content, options.given}, entries_{options} {
    if (!looks_like_image(read_start(firmware(), 4))) {
      throw Error{Failure::usage, "the file does not start with an image header",
                  "--add-signature takes an image as imgtool makes it; leave it out for plain "
                  "firmware"};
    }
    const ImageLayout layout = parse_image(firmware());
    const hbs_image_info& info = layout.info;
    std::vector<ImageEntry> entries = layout.unprotected_entries;
    entries.insert(entries.end(), 3, {HBS_TLV_KEY_HASH, Bytes(32)});  // They count for ours.
    check_unprotected_entries(entries, options.key);
    const Stream signed_bytes = part_of(clear_stream(layout, options.given), 0, info.signed_size);
    message_.head = signed_bytes;
    if (options.format != Format::image)
      message_ = {nullptr, digest_of("sha256", signed_bytes), {}};
    facts_.image_version = version_text(info.version);
    if (info.has_security_counter) facts_.security_counter = info.security_counter;

    area_start_ = info.signed_size;
    area_ = read_part(firmware(), area_start_, layout.end - area_start_);
    // The loaders of these formats look for this hash, whichever other one the image has.
    if (options.format != Format::image &&
        std::ranges::count(entries, HBS_TLV_SHA256, &ImageEntry::type) == 0) {
      append(area_, tlv(HBS_TLV_SHA256, message_.tail));
    }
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
    finish(options, new_end);
    if (!is_padded) check_room_for_trailer(options, new_end);
  }

 private:
  // The image as its hash covers it.
  Stream clear_stream(const ImageLayout& layout, const FormatOptions& given) const {
    if (given.plain && !layout.is_flagged_encrypted())
      throw Error{Failure::usage, "the image is not encrypted", "leave out --plain"};
    const MemorySource twin{to_bytes(bytes_of(given.plain.value_or("")))};
    const ContentFile open_twin = [&]() -> const Source& { return twin; };
    if (const auto clear = in_clear(firmware(), layout, given.plain ? open_twin : nullptr))
      return [clear](const Sink& sink) { clear->stream(sink); };
    if (has_its_hashes(firmware(), layout)) return firmware_stream();
    throw Error{Failure::usage,
                std::ranges::any_of(layout.unprotected_entries, &ImageEntry::hash_function)
                    ? "the image does not have the hash that it states: it was changed or damaged"
                    : "the image has no SHA-256, SHA-384 or SHA-512 entry",
                "make it again, and do not use this one"};
  }

  void write_binary(std::optional<Counter>, ByteView signature, const Sink& out) const override {
    const Bytes area = concat({area_, entries_.encode(signature)});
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
                                               const EnvelopeOptions& options) try {
  refuse_changes_to_signed_bytes(options);
  return std::make_unique<AddedSignature>(image, options);
} catch (const Error& error) {
  if (error.failure() != Failure::invalid) throw;
  throw Error{Failure::usage, error.what(), error.hint()};  // To a signer, that is bad input.
}

}  // namespace hbsign::formats

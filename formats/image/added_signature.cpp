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

// The image as its hash covers it.
Stream clear_stream(const FirmwareFiles& files, const ImageLayout& layout,
                    const FormatOptions& given) {
  const MemorySource twin{to_bytes(bytes_of(given.plain.value_or("")))};
  const ContentFile open_twin = [&]() -> const Source& { return twin; };
  if (const auto clear = in_clear(files.firmware(), layout, given.plain ? open_twin : nullptr))
    return [clear](const Sink& sink) { clear->stream(sink); };
  if (given.plain) throw needless_twin();
  if (has_its_hashes(files.firmware(), layout)) return files.stream();
  throw Error{Failure::usage,
              std::ranges::any_of(layout.unprotected_entries, &ImageEntry::hash_function)
                  ? "the image does not have the hash that it states: it was changed or damaged"
                  : "the image has no SHA-256, SHA-384 or SHA-512 entry",
              "make it again, and do not use this one"};
}

// Passes `whole` on, with `part` in the place of as many bytes from offset `first`.
void overwrite(const Stream& whole, std::uint64_t first, ByteView part, const Sink& out) {
  const std::uint64_t end = first + part.size();
  std::uint64_t at = 0;
  whole([&](ByteView piece) {
    const std::uint64_t next = at + piece.size();
    if (at < first) out(piece.first(std::min(first, next) - at));
    if (at <= first && first < next) out(part);
    if (next > end) out(piece.last(next - std::max(end, at)));
    at = next;
  });
}

}  // namespace

Envelope make_added_signature(const Source& content, const EnvelopeOptions& options) try {
  refuse_changes_to_signed_bytes(options);
  const FirmwareFiles files{content, options};
  const SignatureEntries ours{options};
  const Source& image = files.firmware();
  if (!looks_like_image(read_start(image, 4))) {
    throw Error{Failure::usage, "the file does not start with an image header",
                "--add-signature takes an image as imgtool makes it; leave it out for plain "
                "firmware"};
  }
  const ImageLayout layout = parse_image(image);
  const hbs_image_info& info = layout.info;
  std::vector<ImageEntry> entries = layout.unprotected_entries;
  entries.insert(entries.end(), 3, {HBS_TLV_KEY_HASH, Bytes(32)});  // They count for ours.
  check_unprotected_entries(entries, options.key);
  ImageFacts facts{version_text(info.version), std::nullopt};
  if (info.has_security_counter) facts.security_counter = info.security_counter;

  const std::uint64_t area_start = info.signed_size;
  Bytes area = read_part(image, area_start, layout.end - area_start);
  Message message{part_of(clear_stream(files, layout, options.given), 0, area_start), {}, {}};
  if (options.format != Format::image) {
    message = {nullptr, digest_of("sha256", message.head), {}};
    // The loaders of these formats look for this hash, whichever other one the image has.
    if (std::ranges::count(entries, HBS_TLV_SHA256, &ImageEntry::type) == 0)
      append(area, tlv(HBS_TLV_SHA256, message.tail));
  }
  const std::size_t area_size = ours.area_size(area.size());
  std::size_t shortest = ours.signature_size();  // The image must verify under each of its keys.
  for (const ImageEntry& entry : entries) {
    if (entry.hash_based() != nullptr) shortest = std::min(shortest, entry.value.size());
  }
  check_unprotected_size(area_size, shortest);
  std::ranges::copy(little_endian(area_size, 2), area.begin() + 2);
  const std::uint64_t new_end = area_start + area_size;
  const bool is_padded = image.size() > layout.end;
  if (is_padded) check_room_in_slot(image, layout.end, new_end, options.given);
  const std::optional<std::uint64_t> address = files.place(0, layout.signed_address());
  if (address && has_data_after_image(image)) {
    throw Error{Failure::usage,
                "other data follows the image, and with addresses that would not verify",
                "add the signature before joining the image to other data"};
  }
  const Stream input = files.stream();
  const auto binary = [=](std::optional<Counter>, ByteView signature, const Sink& out) {
    overwrite(input, area_start, concat({area, ours.encode(signature)}), out);
  };
  const Envelope::Write write = files.writer(binary, new_end, address);
  if (!is_padded) check_room_for_trailer(options, new_end);
  return {message, write, facts};
} catch (const Error& error) {
  if (error.failure() != Failure::invalid) throw;
  throw Error{Failure::usage, error.what(), error.hint()};  // To a signer, that is bad input.
}

}  // namespace hbsign::formats

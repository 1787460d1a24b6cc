#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "core/support/sha256.hpp"
#include "formats/firmware.hpp"
#include "formats/image.hpp"
#include "formats/intel_hex.hpp"
#include "formats/scheme.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t kTagSize = 4;  // Two u16 start each area and each entry.
constexpr std::size_t kMaxAreaSize = std::numeric_limits<std::uint16_t>::max();
constexpr std::uint32_t kFlagRamLoad = 0x20;  // Without it MCUboot ignores the load address.

void append_little_endian(Bytes& out, std::uint64_t value, std::size_t width) {
  for (std::size_t i = 0; i < width; ++i) out.push_back(static_cast<std::uint8_t>(value >> 8 * i));
}

void append_entry(Bytes& out, unsigned type, ByteView value) {
  append_little_endian(out, type, 2);
  append_little_endian(out, value.size(), 2);
  append(out, value);
}

Bytes area(unsigned magic, ByteView entries) {
  Bytes out;
  append_little_endian(out, magic, 2);
  append_little_endian(out, kTagSize + entries.size(), 2);
  append(out, entries);
  return out;
}

// MAJOR[.MINOR[.REVISION]][+BUILD], as imgtool reads it.
Bytes encode_version(const std::string& text) {
  struct Part {
    char separator;
    std::size_t width;
  };
  constexpr std::array<Part, 4> kParts{{{'\0', 1}, {'.', 1}, {'.', 2}, {'+', 4}}};

  Bytes out;
  bool fits = true;
  const char* next = text.data();
  const char* const end = next + text.size();
  for (const Part& part : kParts) {
    std::uint64_t value = 0;
    if (out.empty() || (next != end && *next == part.separator)) {
      const auto result = std::from_chars(out.empty() ? next : next + 1, end, value);
      fits = fits && result.ec == std::errc{} && value >> 8 * part.width == 0;
      next = result.ptr;
    }
    append_little_endian(out, value, part.width);
  }
  if (!fits || next != end) {
    throw Error{Failure::usage, in_quotes(text) + " is not a version that an image can hold",
                "write X.Y.Z or X.Y.Z+BUILD, up to 255.255.65535+4294967295"};
  }
  return out;
}

std::size_t header_size_of(const ImageOptions& options) {
  if (options.header_in_place && !options.header_size) {
    throw Error{Failure::usage, "--header-in-place does not say how much room the input has",
                "add --header-size with the size that the firmware was linked for"};
  }
  const std::size_t size = options.header_size.value_or(default_header_size);
  if (size < HBS_IMAGE_HEADER_SIZE) {
    throw Error{Failure::usage, "a header does not fit in " + std::to_string(size) + " bytes",
                "give a --header-size of 32 or more"};
  }
  return size;
}

// The byte that fills the room for the header.
std::uint8_t blank_of_room(const Source& binary, std::size_t header_size) {
  const Bytes room = read_start(binary, header_size);
  for (const std::uint8_t blank : {std::uint8_t{0}, erased_flash}) {
    if (room == Bytes(header_size, blank)) return blank;
  }
  throw Error{Failure::usage,
              "the input does not start with " + std::to_string(header_size) +
                  " blank bytes (all 0x00 or all 0xff) for the header",
              "check --header-size, or leave out --header-in-place to put the header in front"};
}

class ImageEnvelope final : public Envelope {
 public:
  ImageEnvelope(const Source& content, const EnvelopeOptions& options)
      : firmware_{content},
        signs_hash_{options.format == Format::mcuboot_lms},
        key_{signs_hash_ || options.image.bare_lms
                 ? convert_for(options.key, Scheme::lms, "a bare LMS image")
                 : options.key} {
    const std::size_t header_size = header_size_of(options.image);
    std::uint8_t blank = erased_flash;
    if (options.image.header_in_place) {
      blank = blank_of_room(firmware_.binary(), header_size);
      room_size_ = header_size;
    }
    const std::uint64_t body_size = firmware_.binary().size() - room_size_;

    signed_bytes_.tail = protected_area(options, header_size + body_size);
    if (options.with_counter) signed_bytes_.counter_at = signed_bytes_.tail.size() - counter_size;
    check_sizes(options, header_size, body_size);

    header_ = header(options.image, header_size, body_size);
    header_.resize(header_size, blank);
    signed_bytes_.head = [this](const Sink& sink) { stream_header_and_body(sink); };
    if (signs_hash_) image_hash_.tail = to_bytes(stream_and_hash(std::nullopt, [](ByteView) {}));
  }

  const Message& message() const override { return signs_hash_ ? image_hash_ : signed_bytes_; }
  std::string_view suffix() const override { return ".img"; }

  void write(std::optional<Counter> counter, ByteView signature, const Sink& out) const override {
    out(unprotected_area(stream_and_hash(counter, out), signature));
  }

 private:
  Bytes header(const ImageOptions& options, std::size_t size, std::uint64_t body_size) const {
    Bytes out;
    append_little_endian(out, HBS_IMAGE_MAGIC, 4);
    append_little_endian(out, options.load_address.value_or(0), 4);
    append_little_endian(out, size, 2);
    append_little_endian(out, signed_bytes_.tail.size(), 2);
    append_little_endian(out, body_size, 4);
    append_little_endian(out, options.load_address ? kFlagRamLoad : 0, 4);
    append(out, encode_version(options.version.value_or("0")));
    out.resize(HBS_IMAGE_HEADER_SIZE);
    return out;
  }

  Bytes protected_area(const EnvelopeOptions& options, std::uint64_t offset) const {
    Bytes entries;
    if (options.image.security_counter) {
      Bytes value;
      append_little_endian(value, *options.image.security_counter, 4);
      append_entry(entries, HBS_TLV_SECURITY_COUNTER, value);
    }
    if (options.with_counter) {
      const std::uint64_t value_offset = offset + kTagSize + entries.size() + kTagSize;
      std::size_t padding = 0;
      while (!is_cheap_counter_offset(key_, value_offset + padding)) ++padding;
      append_entry(entries, HBS_TLV_TUNING_COUNTER, Bytes(padding + counter_size));
    }
    return entries.empty() ? entries : area(HBS_IMAGE_PROTECTED_MAGIC, entries);
  }

  Bytes unprotected_area(const Sha256Digest& image_hash, ByteView signature) const {
    Bytes entries;
    append_entry(entries, HBS_TLV_SHA256, image_hash);
    append_entry(entries, HBS_TLV_KEY_HASH, sha256(key_.bytes));
    append_entry(
        entries,
        signs_hash_ ? HBS_TLV_MCUBOOT_LMS : HBS_TLV_SIGNATURE(verifier_scheme(key_.scheme)),
        signature.subspan(key_.scheme == Scheme::lms ? hss_prefix_size : 0));
    return area(HBS_IMAGE_UNPROTECTED_MAGIC, entries);
  }

  void check_sizes(const EnvelopeOptions& options, std::size_t header_size,
                   std::uint64_t body_size) const {
    const std::size_t trailer_size = unprotected_area({}, Bytes(options.signature_size)).size();
    if (trailer_size > kMaxAreaSize) {
      throw Error{Failure::usage,
                  "this key's signatures have " + std::to_string(options.signature_size) +
                      " bytes, too many for an image's trailer of at most 65535",
                  "use a key with fewer levels or a larger Winternitz parameter, or --format raw"};
    }
    const std::uint64_t total = header_size + body_size + signed_bytes_.tail.size() + trailer_size;
    if (options.image.slot_size && total > *options.image.slot_size) {
      throw Error{Failure::usage,
                  "the signed image would have " + std::to_string(total) + " bytes, which is " +
                      std::to_string(total - *options.image.slot_size) + " more than --slot-size",
                  "shrink the firmware, or use a key with shorter signatures"};
    }
  }

  void stream_header_and_body(const Sink& sink) const {
    sink(header_);
    std::size_t to_skip = room_size_;
    firmware_.binary().stream([&](ByteView piece) {
      const std::size_t skipped = std::min(to_skip, piece.size());
      to_skip -= skipped;
      sink(piece.subspan(skipped));
    });
  }

  Sha256Digest stream_and_hash(std::optional<Counter> counter, const Sink& sink) const {
    Sha256 hash;
    signed_bytes_.stream(counter, [&](ByteView piece) {
      hash.update(piece);
      sink(piece);
    });
    return hash.finish();
  }

  Firmware firmware_;
  bool signs_hash_;
  PublicKey key_;              // In the encoding of the image's signature.
  std::size_t room_size_ = 0;  // How much of the input the header replaces.
  Bytes header_;               // With its padding.
  Message signed_bytes_;       // Header, body and, as the tail, the protected area.
  Message image_hash_;         // Their SHA-256, if that is the message.
};

}  // namespace

void check_firmware_size(const Source& content, const ImageOptions& options) {
  check_hex_size(content);
  const std::uint64_t room = options.header_in_place ? header_size_of(options) : 0;
  if (content.size() > room + std::numeric_limits<std::uint32_t>::max()) {
    throw Error{Failure::usage, "the body of an image must be smaller than 4 GiB",
                "use --format raw or cms, which have no limit"};
  }
}

std::unique_ptr<Envelope> make_image_envelope(const Source& content,
                                              const EnvelopeOptions& options) {
  return std::make_unique<ImageEnvelope>(content, options);
}

}  // namespace hbsign::formats

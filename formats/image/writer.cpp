#include <algorithm>
#include <charconv>
#include <limits>

#include "core/kernels/side_by_side.hpp"
#include "core/support/sha256.hpp"
#include "formats/codec/intel_hex.hpp"
#include "formats/image/firmware.hpp"
#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::uint64_t max_hex_file_size = 256 << 20;
constexpr std::uint16_t default_header_size = 512;
constexpr std::size_t tag_size = 4;  // Two u16 start each area and each entry.
constexpr std::size_t max_area_size = std::numeric_limits<std::uint16_t>::max();
constexpr std::uint32_t flag_ram_load = 0x20;  // Without it MCUboot ignores the load address.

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
  append_little_endian(out, tag_size + entries.size(), 2);
  append(out, entries);
  return out;
}

// MAJOR[.MINOR[.REVISION]][+BUILD], as imgtool reads it.
hbs_image_version parse_version(const std::string& text) {
  bool fits = true;
  const char* next = text.data();
  const char* const end = next + text.size();
  const auto read = [&](auto& part) {
    const auto result = std::from_chars(next, end, part);
    fits = fits && result.ec == std::errc{};
    next = result.ptr;
  };
  const auto skip = [&](char separator) { return next != end && *next == separator && ++next; };

  hbs_image_version version{};
  read(version.major);
  if (skip('.')) read(version.minor);
  if (skip('.')) read(version.revision);
  if (skip('+')) read(version.build);
  if (!fits || next != end) {
    throw Error{Failure::usage, in_quotes(text) + " is not a version that an image can hold",
                "write X.Y.Z or X.Y.Z+BUILD, up to 255.255.65535+4294967295"};
  }
  return version;
}

std::size_t header_size_of(const FormatOptions& options) {
  if (options.header_in_place && !options.header_size) {
    throw Error{Failure::usage, "nothing says how much room the input has for the header",
                Reason::header_size_needed};
  }
  const std::size_t size = options.header_size.value_or(default_header_size);
  if (size < HBS_IMAGE_HEADER_SIZE) {
    throw Error{Failure::usage, "a header does not fit in " + std::to_string(size) + " bytes",
                "give it 32 or more"};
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
              Reason::header_not_blank};
}

class ImageEnvelope final : public Envelope {
 public:
  ImageEnvelope(const Source& content, const EnvelopeOptions& options)
      : firmware_{content},
        signs_hash_{options.format == Format::mcuboot_lms},
        key_{signs_hash_ || options.given.bare_lms
                 ? convert_for(options.key, Scheme::lms, "a bare LMS image")
                 : options.key} {
    const std::size_t header_size = header_size_of(options.given);
    std::uint8_t blank = erased_flash;
    if (options.given.header_in_place) {
      blank = blank_of_room(firmware_.binary(), header_size);
      room_size_ = header_size;
    }
    const std::uint64_t body_size = firmware_.binary().size() - room_size_;

    signed_bytes_.tail = protected_area(options, header_size + body_size);
    if (options.with_counter) signed_bytes_.counter_at = signed_bytes_.tail.size() - counter_size;
    check_sizes(options, header_size, body_size);

    const hbs_image_version version = parse_version(options.given.image_version.value_or("0"));
    header_ = header(options.given, version, header_size, body_size);
    header_.resize(header_size, blank);
    facts_ = {version_text(version), options.given.security_counter};
    signed_bytes_.head = [this](const Sink& sink) { stream_header_and_body(sink); };
    stream_header_and_body(kernels::SideBySide{{&head_hash_}});
    if (signs_hash_) image_hash_.tail = to_bytes(hash_of_signed_bytes(std::nullopt).sha256());
  }

  const Message& message() const override { return signs_hash_ ? image_hash_ : signed_bytes_; }

  ImageFacts facts() const override { return facts_; }

  std::vector<Error> warnings() const override {
    if (firmware_.binary().size() != 0) return {};
    return {Error{Failure::usage, "is empty, so its image holds no firmware", ""}};
  }

  void write(std::optional<Counter> counter, ByteView signature, const Sink& out) const override {
    signed_bytes_.stream(counter, out);
    out(unprotected_area(hash_of_signed_bytes(counter).sha256(), signature));
  }

  Sha256Digest output_sha256(std::optional<Counter> counter, ByteView signature) const override {
    kernels::Midstate hash = hash_of_signed_bytes(counter);
    hash.update(unprotected_area(hash.sha256(), signature));
    return hash.sha256();
  }

 private:
  Bytes header(const FormatOptions& options, const hbs_image_version& version, std::size_t size,
               std::uint64_t body_size) const {
    Bytes out;
    append_little_endian(out, HBS_IMAGE_MAGIC, 4);
    append_little_endian(out, options.load_address.value_or(0), 4);
    append_little_endian(out, size, 2);
    append_little_endian(out, signed_bytes_.tail.size(), 2);
    append_little_endian(out, body_size, 4);
    append_little_endian(out, options.load_address ? flag_ram_load : 0, 4);
    append(out, Bytes{version.major, version.minor});
    append_little_endian(out, version.revision, 2);
    append_little_endian(out, version.build, 4);
    out.resize(HBS_IMAGE_HEADER_SIZE);
    return out;
  }

  Bytes protected_area(const EnvelopeOptions& options, std::uint64_t offset) const {
    Bytes entries;
    if (options.given.security_counter) {
      Bytes value;
      append_little_endian(value, *options.given.security_counter, 4);
      append_entry(entries, HBS_TLV_SECURITY_COUNTER, value);
    }
    if (options.with_counter) {
      const std::uint64_t value_offset = offset + tag_size + entries.size() + tag_size;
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
    append_entry(entries,
                 signs_hash_ ? HBS_TLV_MCUBOOT_LMS : HBS_TLV_SIGNATURE(sign::key_view(key_).scheme),
                 signature.subspan(key_.scheme == Scheme::lms ? hss_prefix_size : 0));
    return area(HBS_IMAGE_UNPROTECTED_MAGIC, entries);
  }

  void check_sizes(const EnvelopeOptions& options, std::size_t header_size,
                   std::uint64_t body_size) const {
    const std::size_t trailer_size = unprotected_area({}, Bytes(options.signature_size)).size();
    if (trailer_size > max_area_size) {
      throw Error{
          Failure::usage,
          "this key's signatures have " + std::to_string(options.signature_size) +
              " bytes, too many for an image's trailer of at most 65535",
          "use a key with fewer levels or a larger Winternitz parameter, or the format raw"};
    }
    const std::uint64_t total = header_size + body_size + signed_bytes_.tail.size() + trailer_size;
    if (options.given.slot_size && total > *options.given.slot_size) {
      throw Error{Failure::usage,
                  "the signed image would have " + std::to_string(total) + " bytes, which is " +
                      std::to_string(total - *options.given.slot_size) +
                      " more than the slot holds",
                  Reason::slot_too_small};
    }
  }

  void stream_header_and_body(const Sink& sink) const {
    sink(header_);
    if (room_size_ == 0) return firmware_.binary().stream(sink);
    std::size_t to_skip = room_size_;
    firmware_.binary().stream([&](ByteView piece) {
      const std::size_t skipped = std::min(to_skip, piece.size());
      to_skip -= skipped;
      sink(piece.subspan(skipped));
    });
  }

  kernels::Midstate hash_of_signed_bytes(std::optional<Counter> counter) const {
    kernels::Midstate hash = head_hash_;
    const Message tail{nullptr, signed_bytes_.tail, signed_bytes_.counter_at};
    tail.stream(counter, [&](ByteView piece) { hash.update(piece); });
    return hash;
  }

  Firmware firmware_;
  bool signs_hash_;
  PublicKey key_;              // In the encoding of the image's signature.
  std::size_t room_size_ = 0;  // How much of the input the header replaces.
  ImageFacts facts_;
  Bytes header_;          // With its padding.
  Message signed_bytes_;  // Header, body and, as the tail, the protected area.
  Message image_hash_;    // Their SHA-256, if that is the message.
  kernels::Midstate head_hash_{kernels::Hash::sha256};  // Of header and body.
};

}  // namespace

void check_firmware_size(const Source& content, const FormatOptions& options) {
  if (content.size() > max_hex_file_size && looks_like_intel_hex(content)) {
    throw Error{Failure::usage, "the Intel HEX file is larger than the limit of 256 MiB",
                "sign the raw binary"};
  }
  const std::uint64_t room = options.header_in_place ? header_size_of(options) : 0;
  if (content.size() > room + std::numeric_limits<std::uint32_t>::max()) {
    throw Error{Failure::usage, "the body of an image must be smaller than 4 GiB",
                Reason::content_too_large};
  }
}

void check_mcuboot_key(const PublicKey& key) {
  const std::string set = "LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W8";
  if (convert(key, Scheme::lms) && sign::key_params(key) == set) return;
  throw Error{Failure::usage,
              "the format mcuboot-lms needs an LMS key with one level of " + set,
              Reason::key_of_set_needed,
              {"10/8"}};
}

std::unique_ptr<Envelope> make_image_envelope(const Source& content,
                                              const EnvelopeOptions& options) {
  return std::make_unique<ImageEnvelope>(content, options);
}

}  // namespace hbsign::formats

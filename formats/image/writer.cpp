#include <algorithm>
#include <charconv>

#include "core/kernels/side_by_side.hpp"
#include "core/support/sha256.hpp"
#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::uint16_t default_header_size = 512;
constexpr std::size_t least_room = 128;        // No vector table starts with so many blank bytes.
constexpr std::uint32_t flag_ram_load = 0x20;  // Without it MCUboot ignores the load address.

Bytes area(unsigned magic, ByteView entries) {
  return concat(
      {little_endian(magic, 2), little_endian(entry_start_size + entries.size(), 2), entries});
}

Bytes unprotected_area(const Sha256Digest& image_hash, ByteView signature_entries) {
  return area(HBS_IMAGE_UNPROTECTED_MAGIC,
              concat({tlv(HBS_TLV_SHA256, image_hash), signature_entries}));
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

// How many bytes at the start are all 0x00, or all 0xff.
std::size_t blank_run(ByteView start) {
  if (start.empty() || (start[0] != 0 && start[0] != erased_flash)) return 0;
  const auto end = std::ranges::find_if(start, [&](auto byte) { return byte != start[0]; });
  return static_cast<std::size_t>(end - start.begin());
}

// For input whose `start` is to take the header.
void check_room_for_header(ByteView start, const FormatOptions& given) {
  const std::size_t header_size = header_size_of(given);
  const std::size_t blanks = blank_run(start);
  const std::string count = std::to_string(header_size);
  if (blanks < header_size) {
    throw Error{Failure::usage,
                "the input does not start with " + count +
                    " blank bytes (all 0x00 or all 0xff) for the header",
                "say with --header-size how much room it has, or leave out --header-in-place to "
                "put the header in front"};
  }
  // A vector table may start with a blank byte or two, but not with a whole blank header.
  if (!given.header_size && blanks >= header_size + HBS_IMAGE_HEADER_SIZE) {
    throw Error{Failure::usage,
                "the input starts with " + std::to_string(blanks) +
                    " blank bytes, more than the default header of " + count,
                "add --header-size with the size that the firmware was linked for"};
  }
}

// For input that is to follow the header.
std::optional<Error> unclaimed_room(ByteView start, const FormatOptions& given,
                                    bool has_addresses) {
  const std::size_t blanks = blank_run(start);
  const bool has_room =
      blanks >= std::min(header_size_of(given), least_room) && blanks < start.size();
  if (!has_room || given.input_format == "bin") return std::nullopt;
  return Error{
      Failure::usage,
      "the input starts with " + std::to_string(blanks) +
          " blank bytes, as if linked with room for a header",
      "add --header-in-place, and --header-size with the size that it was linked for; "
      "if the blank bytes belong to the firmware, " +
          std::string{has_addresses ? "convert it to a binary first" : "add --input-format bin"}};
}

Bytes image_header(const FormatOptions& given, const hbs_image_version& version,
                   std::size_t protected_size, std::uint64_t body_size) {
  return concat({
      little_endian(HBS_IMAGE_MAGIC, 4),
      little_endian(given.load_address.value_or(0), 4),
      little_endian(header_size_of(given), 2),
      little_endian(protected_size, 2),
      little_endian(body_size, 4),
      little_endian(given.load_address ? flag_ram_load : 0, 4),
      Bytes{version.major, version.minor},
      little_endian(version.revision, 2),
      little_endian(version.build, 4),
      little_endian(0, 4),
  });
}

// The area will stand at `offset`. `key` is in the encoding of the image's signature.
Bytes protected_area(const EnvelopeOptions& options, const PublicKey& key, std::uint64_t offset,
                     std::optional<std::uint64_t> address) {
  Bytes entries;
  if (const auto& counter = options.given.security_counter) {
    append(entries, tlv(HBS_TLV_SECURITY_COUNTER, little_endian(*counter, 4)));
  }
  const std::string tags =
      "from 0xa0 to 0xfffe, but for 0x100 to 0x105 and 0x48a0 to 0x48ff, such as 0xa0=01ab";
  for (const auto& [tag, value] : custom_entries(options.given.tlv, is_custom_entry, tags))
    append(entries, tlv(tag, value));
  // The other formats are their loaders' own, and have no place for it.
  if (address && options.format == Format::image) {
    append(entries, tlv(flash_address_entry, little_endian(*address, 4)));
  }
  if (options.with_counter) {
    const std::uint64_t value_offset = offset + 2 * entry_start_size + entries.size();
    std::size_t padding = 0;
    while (!is_cheap_counter_offset(key, value_offset + padding)) ++padding;
    append(entries, tlv(HBS_TLV_TUNING_COUNTER, Bytes(padding + counter_size)));
  }
  if (entry_start_size + entries.size() > UINT16_MAX) {
    throw Error{Failure::usage, "the protected entries exceed the limit of 65535 bytes",
                "give fewer or shorter entries with --tlv"};
  }
  return entries.empty() ? entries : area(HBS_IMAGE_PROTECTED_MAGIC, entries);
}

}  // namespace

std::size_t header_size_of(const FormatOptions& options) {
  const std::size_t size = options.header_size.value_or(default_header_size);
  if (size < HBS_IMAGE_HEADER_SIZE || size > UINT16_MAX) {
    throw Error{Failure::usage, "a header cannot have " + std::to_string(size) + " bytes",
                "give it 32 to 65535"};
  }
  return size;
}

SignatureEntries::SignatureEntries(const EnvelopeOptions& options)
    : format_{options.format},
      key_{options.key},
      signature_size_{options.signature_size},
      embeds_key_{options.given.embed_key} {
  if (options.given.bare_lms || (format_ != Format::image && key_.scheme == Scheme::hss)) {
    key_ = convert_for(key_, Scheme::lms, "a bare LMS image");
  }
}

Bytes SignatureEntries::encode(ByteView signature) const {
  const auto is_ours = [&](const SignatureType& kind) {
    return kind.format == format_ && kind.scheme == key_.scheme;
  };
  const Bytes key =
      embeds_key_ ? tlv(HBS_TLV_PUBLIC_KEY, key_.bytes) : tlv(HBS_TLV_KEY_HASH, sha256(key_.bytes));
  signature = signature.subspan(dropped_prefix());
  return concat({key, tlv(std::ranges::find_if(signature_types, is_ours)->type, signature)});
}

std::size_t SignatureEntries::area_size(std::size_t others) const {
  const std::size_t size = others + encode(Bytes(signature_size_)).size();
  if (size <= UINT16_MAX) return size;
  throw Error{Failure::usage,
              "this key's signatures have " + std::to_string(signature_size_) +
                  " bytes, too many for an image's trailer of at most 65535",
              "use a key with fewer levels or a larger Winternitz parameter, or the format raw"};
}

void check_mcuboot_key(const PublicKey& key, const std::string&) {
  const std::string set = "LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W8";
  if (convert(key, Scheme::lms) && sign::key_params(key) == set) return;
  throw Error{Failure::usage, "the format mcuboot-lms needs an LMS key with one level of " + set,
              make_key_of_set("10/8")};
}

void check_infineon_key(const PublicKey& key, const std::string&) {
  if (standard_params(key) && (key.scheme == Scheme::xmss || convert(key, Scheme::lms))) return;
  throw Error{
      Failure::usage,
      "the format infineon needs an XMSS key or an LMS key with one level, of a standard set",
      make_key_of_set("10/8")};
}

Envelope make_image_envelope(const Source& content, const EnvelopeOptions& options) {
  const FormatOptions& given = options.given;
  if (given.add_signature) return make_added_signature(content, options);
  if (given.plain) {
    throw Error{Failure::usage, "only an image that another tool has encrypted has a clear twin",
                "leave out --plain; or give that image, with --add-signature"};
  }
  const FirmwareFiles files{content, options};
  const SignatureEntries ours{options};
  if (looks_like_image(read_start(files.firmware(), 4))) {
    throw Error{Failure::usage, "the input is already an image: it starts with an image header",
                "sign the firmware that it was made from; or keep it as it is with "
                "--add-signature, and no option that changes its signed bytes"};
  }
  const std::size_t header_size = header_size_of(given);
  const Bytes start = read_start(files.firmware(), 2 * sample_size);
  Envelope envelope;
  envelope.refusal = files.refusal();
  if (given.header_in_place) {
    check_room_for_header(start, given);
  } else if (!envelope.refusal) {
    envelope.refusal = unclaimed_room(start, given, files.reads_addresses());
  }
  const std::size_t room = given.header_in_place ? header_size : 0;
  const std::uint64_t body_size = files.firmware().size() - room;
  const std::optional<std::uint64_t> address = files.place(header_size - room);

  Message signed_bytes;  // Header and body and, as the tail, the protected area.
  signed_bytes.tail = protected_area(options, ours.key(), header_size + body_size, address);
  if (options.with_counter) signed_bytes.counter_at = signed_bytes.tail.size() - counter_size;
  const std::uint64_t total = header_size + body_size + signed_bytes.tail.size() +
                              ours.area_size(2 * entry_start_size + sizeof(Sha256Digest));
  const hbs_image_version version = parse_version(given.image_version.value_or("0"));
  envelope.facts = {version_text(version), given.security_counter};
  Bytes header = image_header(given, version, signed_bytes.tail.size(), body_size);
  header.resize(header_size, given.header_in_place ? start[0] : erased_flash);
  signed_bytes.head = [header, body = part_of(files.stream(), room)](const Sink& sink) {
    sink(header);
    body(sink);
  };

  // Header and body are hashed once, since a counter changes only what follows them.
  kernels::Midstate head_hash{kernels::Hash::sha256};
  signed_bytes.head(kernels::SideBySide{{&head_hash}});
  const Message tail{nullptr, signed_bytes.tail, signed_bytes.counter_at};
  const auto hash_with = [=](std::optional<Counter> counter) {
    kernels::Midstate hash = head_hash;
    tail.stream(counter, [&](ByteView piece) { hash.update(piece); });
    return hash;
  };
  envelope.message = options.format == Format::image
                         ? signed_bytes
                         : Message{nullptr, to_bytes(hash_with(std::nullopt).sha256()), {}};

  const auto binary = [=](std::optional<Counter> counter, ByteView signature, const Sink& out) {
    signed_bytes.stream(counter, out);
    out(unprotected_area(hash_with(counter).sha256(), ours.encode(signature)));
  };
  envelope.write = files.writer(binary, total, address);
  check_room_for_trailer(options, total);
  if (address) return envelope;
  envelope.quick_sha256 = [=](std::optional<Counter> counter, ByteView signature) {
    kernels::Midstate hash = hash_with(counter);
    hash.update(unprotected_area(hash.sha256(), ours.encode(signature)));
    return hash.sha256();
  };
  return envelope;
}

}  // namespace hbsign::formats

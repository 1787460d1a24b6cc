#include <algorithm>

#include "formats/image/image.hpp"
#include "formats/wolfboot/wolfboot.hpp"

namespace hbsign::formats {
namespace {

constexpr std::uint64_t application_partition = 1;
// wolfSSL's LMS_MAX_LEVELS. With it, every signature fits an entry's length of 16 bits.
constexpr std::uint64_t most_wolfboot_levels = 4;
constexpr const char* give_header_size =
    "give the loader's IMAGE_HEADER_SIZE as --header-size; a larger one needs a new loader";

std::uint32_t wolfboot_version(const FormatOptions& given) {
  if (const auto version = whole_number(given.image_version.value_or(""), UINT32_MAX))
    return static_cast<std::uint32_t>(*version);
  throw Error{Failure::usage,
              given.image_version
                  ? in_quotes(*given.image_version) + " is not a version that wolfBoot can hold"
                  : "a wolfBoot image needs a version",
              "give --image-version as one whole number, up to 4294967295"};
}

// So that the value of the next entry is aligned to 8 bytes.
void pad_for_entry(Bytes& header) {
  while (header.size() % 8 != entry_start_size) header.push_back(erased_flash);
}

void append_aligned(Bytes& header, std::uint16_t tag, ByteView value) {
  pad_for_entry(header);
  append(header, tlv(tag, value));
}

// The loader takes 0xff for padding.
bool is_free_in_wolfboot(std::uint16_t tag) {
  return tag >= wolfboot::first_custom && (tag & 0xff) != 0xff && tag >> 8 != 0xff;
}

}  // namespace

void check_wolfboot_key(const PublicKey& key, const std::string& params) {
  const std::optional<hbs_params> top = standard_params(key);
  if (!top || top->hash != &hbs_sha256 || top->n != 32) {
    throw Error{Failure::usage, "wolfBoot takes only the standard sets with 32 bytes of SHA-256",
                make_key_of_set("10/8")};
  }
  if (key.scheme != Scheme::hss) return;
  if (hss_levels(key) > most_wolfboot_levels) {
    throw Error{Failure::usage, "wolfBoot takes at most four HSS levels",
                make_key_of_set("10/8,10/8")};
  }
  if (params.empty()) return;
  const sign::ParameterSet set = sign::ParameterSet::parse(params);
  for (unsigned level = 1; level < set.levels(); ++level) {
    if (set.at(level).type == top->type && set.at(level).ots_type == top->ots_type) continue;
    throw Error{Failure::usage,
                "wolfBoot has one height and one Winternitz parameter for all levels, and this "
                "key's levels differ",
                make_key_of_set("10/8,10/8")};
  }
}

Envelope make_wolfboot_envelope(const Source& content, const EnvelopeOptions& options) {
  const FormatOptions& given = options.given;
  const FirmwareFiles files{content, options};
  if (!given.header_size) {
    throw Error{Failure::usage,
                "a wolfBoot image needs the size of header that its loader was built with",
                give_header_size};
  }
  const Bytes start = read_start(files.firmware(), wolfboot::magic.size());
  if (looks_like_wolfboot(start) || looks_like_image(start)) {
    throw Error{Failure::usage, "the input is already an image: it starts with an image header",
                "sign the firmware that it was made from"};
  }
  const std::uint32_t version = wolfboot_version(given);
  const std::string hash = given.image_hash.value_or("sha256");
  const std::uint64_t algorithm =
      options.key.scheme == Scheme::hss ? wolfboot::hss : wolfboot::xmss;

  Bytes header = concat({bytes_of(wolfboot::magic), little_endian(files.firmware().size(), 4),
                         tlv(wolfboot::version, little_endian(version, 4))});
  append_aligned(
      header, wolfboot::image_type,
      little_endian(algorithm << 8 | given.partition.value_or(application_partition), 2));
  const std::string tags = "from 0x30 up, with no byte 0xff, such as 0x30=01ab";
  for (const auto& [tag, value] : custom_entries(given.tlv, is_free_in_wolfboot, tags))
    append_aligned(header, tag, value);
  append_aligned(header, wolfboot::key_hash, digest_of(hash, stream_of(options.key.bytes)));
  pad_for_entry(header);
  const Bytes digest = digest_of(hash, [&](const Sink& sink) {
    sink(header);
    files.firmware().stream(sink);
  });
  append(header,
         tlv(std::ranges::find(wolfboot::digests, hash, &wolfboot::Digest::hash)->tag, digest));
  pad_for_entry(header);

  const std::size_t header_size = *given.header_size;
  const std::size_t needed = header.size() + entry_start_size + options.signature_size;
  if (needed > header_size) {
    throw Error{Failure::usage,
                "a header of " + std::to_string(header_size) +
                    " bytes is too small: with this key's signature it needs " +
                    std::to_string(needed),
                give_header_size};
  }
  const Stream body = files.stream();
  const auto binary = [=](std::optional<Counter>, ByteView signature, const Sink& out) {
    Bytes whole = concat({header, tlv(wolfboot::signature, signature)});
    whole.resize(header_size, erased_flash);
    out(whole);
    body(out);
  };
  const std::uint64_t size = header_size + files.firmware().size();
  const Envelope::Write write = files.writer(binary, size, files.place(header_size));
  const ImageFacts facts{std::to_string(version), version};
  return {Message{nullptr, digest, {}}, write, facts, {}, files.refusal()};
}

}  // namespace hbsign::formats

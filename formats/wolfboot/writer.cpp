#include <algorithm>

#include "formats/image/image.hpp"
#include "formats/wolfboot/wolfboot.hpp"

namespace hbsign::formats {
namespace {

constexpr std::uint64_t application_partition = 1;
// wolfSSL's LMS_MAX_LEVELS. With it, every signature fits an entry's length of 16 bits.
constexpr std::uint64_t most_wolfboot_levels = 4;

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

class WolfbootEnvelope final : public FirmwareEnvelope {
 public:
  WolfbootEnvelope(const Source& content, const EnvelopeOptions& options)
      : FirmwareEnvelope{content, options.given},
        header_size_{options.given.header_size.value_or(0)} {
    const FormatOptions& given = options.given;
    if (!given.header_size) {
      throw Error{
          Failure::usage,
          "a wolfBoot image needs the size of header that its loader was built with",
          "give the loader's IMAGE_HEADER_SIZE as --header-size; a larger one needs a new loader"};
    }
    const Bytes start = read_start(firmware(), wolfboot::magic.size());
    if (looks_like_wolfboot(start) || looks_like_image(start)) {
      throw Error{Failure::usage, "the input is already an image: it starts with an image header",
                  "sign the firmware that it was made from"};
    }
    const std::uint32_t version = wolfboot_version(given);
    facts_ = {std::to_string(version), version};
    const std::string hash = given.image_hash.value_or("sha256");
    const std::uint64_t algorithm =
        options.key.scheme == Scheme::hss ? wolfboot::hss : wolfboot::xmss;

    header_ = concat({bytes_of(wolfboot::magic), little_endian(firmware().size(), 4),
                      tlv(wolfboot::version, little_endian(version, 4))});
    append_aligned(
        header_, wolfboot::image_type,
        little_endian(algorithm << 8 | given.partition.value_or(application_partition), 2));
    const std::string tags = "from 0x30 up, with no byte 0xff, such as 0x30=01ab";
    for (const auto& [tag, value] : custom_entries(given.tlv, is_free_in_wolfboot, tags))
      append_aligned(header_, tag, value);
    append_aligned(header_, wolfboot::key_hash, digest_of(hash, stream_of(options.key.bytes)));
    pad_for_entry(header_);
    message_.tail = digest_of(hash, [&](const Sink& sink) {
      sink(header_);
      firmware().stream(sink);
    });
    append(header_, tlv(std::ranges::find(wolfboot::digests, hash, &wolfboot::Digest::hash)->tag,
                        message_.tail));
    pad_for_entry(header_);

    check_signature_fits(options.signature_size);
    place(given, header_size_);
    finish(options, header_size_ + firmware().size());
  }

 private:
  void check_signature_fits(std::size_t signature_size) const {
    const std::size_t needed = header_.size() + entry_start_size + signature_size;
    if (needed <= header_size_) return;
    throw Error{
        Failure::usage,
        "a header of " + std::to_string(header_size_) +
            " bytes is too small: with this key's signature it needs " + std::to_string(needed),
        "give the loader's IMAGE_HEADER_SIZE as --header-size; a larger one needs a new loader"};
  }

  void write_binary(std::optional<Counter>, ByteView signature, const Sink& out) const override {
    Bytes header = concat({header_, tlv(wolfboot::signature, signature)});
    header.resize(header_size_, erased_flash);
    out(header);
    firmware_stream()(out);
  }

  std::size_t header_size_;
  Bytes header_;  // Up to the signature's entry.
};

}  // namespace

void check_wolfboot_key(const PublicKey& key, const std::string& params) {
  const std::optional<hbs_params> top = standard_params(key);
  if (!top || top->hash != &hbs_sha256 || top->n != 32) {
    throw Error{Failure::usage, "wolfBoot takes only the standard sets with 32 bytes of SHA-256",
                make_key_of_set("10/8")};
  }
  if (key.scheme != Scheme::hss) return;
  if (read_big_endian(ByteView{key.bytes}.first(hss_prefix_size)) > most_wolfboot_levels) {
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

std::unique_ptr<Envelope> make_wolfboot_envelope(const Source& content,
                                                 const EnvelopeOptions& options) {
  return std::make_unique<WolfbootEnvelope>(content, options);
}

}  // namespace hbsign::formats

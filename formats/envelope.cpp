#include "formats/envelope.hpp"

#include "core/kernels/side_by_side.hpp"
#include "core/sign/signer.hpp"
#include "formats/image/image.hpp"
#include "formats/wolfboot/wolfboot.hpp"

namespace hbsign::formats {
namespace {

void check_option(const OptionRow& option, const OptionValue& value, const FormatRow& format) {
  const std::string title = "the option " + option.name;
  if (const auto* number = std::get_if<std::uint64_t>(&value)) {
    if (*number > option.most) {
      throw Error{Failure::usage, title + " is too large",
                  "give at most " + std::to_string(option.most)};
    }
  } else if (!option.choices.empty() &&
             std::ranges::count(option.choices, std::get<std::string>(value)) == 0) {
    throw Error{Failure::usage, title + " has an unknown value",
                "choose " + in_words(option.choices, "or")};
  }
  const auto takes_it = [&](const FormatRow& row) { return option.is_for(row.format); };
  if (takes_it(format)) return;
  throw Error{
      Failure::usage, title + " means nothing to the format " + std::string{format.name},
      "leave out --" + option.name + ", or add --format " + in_words(format_names(takes_it), "or")};
}

void check_options_fit(const Source& content, const EnvelopeOptions& options) {
  const FormatRow& format = row_of(options.format);
  for (const OptionRow& option : option_table()) {
    for (const OptionValue& value : values_of(option, options.given))
      check_option(option, value, format);
  }
  if (options.with_counter && !format.holds_counter) {
    constexpr std::uint64_t most_around_content = 20;
    throw no_place_for_counter(
        "the format " + std::string{format.name} + " has no place for a tuning counter",
        options.key, format.signs_digest ? 0 : content.size() + most_around_content);
  }
}

}  // namespace

const std::vector<OptionRow>& option_table() {
  using Given = FormatOptions;
  static const std::vector mcuboot{Format::image, Format::mcuboot_lms, Format::infineon};
  static const std::vector images{Format::image, Format::mcuboot_lms, Format::infineon,
                                  Format::wolfboot};
  static const std::vector wolfboot_only{Format::wolfboot};
  static const std::vector bare{Format::raw, Format::lms};
  // clang-format off
  static const std::vector<OptionRow> table{
      {"image-version", &Given::image_version, images, "X.Y.Z",
       "Images: the version in the header; for wolfboot, one number"},
      {"security-counter", &Given::security_counter, mcuboot, "N",
       "Images: the counter that devices hold against rollback", UINT32_MAX},
      {"load-address", &Given::load_address, mcuboot, "ADDRESS",
       "Images: where in RAM to load", UINT32_MAX},
      {"slot-size", &Given::slot_size, images, "BYTES",
       "Images: refuse one that would be larger", INT64_MAX},
      {"header-size", &Given::header_size, images, "BYTES",
       "Images: the room for the header (default: 512; wolfboot needs IMAGE_HEADER_SIZE)",
       wolfboot::max_header_size},
      {"header-in-place", &Given::header_in_place, mcuboot, "",
       "Images: the input starts with blank room for the header"},
      {"bare-lms", &Given::bare_lms, mcuboot, "",
       "Images: carry a one-level signature without the HSS prefix"},
      {"cert", &Given::cert, {Format::cms}, "FILE",
       "CMS: enclose the signer's certificate, and any chain in that file", 1 << 20},
      {"attached", &Given::attached, {Format::cms}, "",
       "CMS: enclose the content"},
      {"add-signature", &Given::add_signature, mcuboot, "",
       "Images: FILE is an MCUboot image already; keep all of it, and add a signature"},
      {"plain", &Given::plain, mcuboot, "FILE",
       "Images: the clear twin of an encrypted one, as imgtool's --clear makes it", max_plain_size},
      {"embed-key", &Given::embed_key, mcuboot, "",
       "Images: carry the public key, for a loader that holds only its hash"},
      {"input-format", &Given::input_format, images, "KIND",
       "Images: the type of FILE (default: by its content)", 0, {"bin", "hex", "srec", "elf"}},
      {"output-format", &Given::output_format, images, "KIND",
       "Images: what to write (default: by the output's name)", 0, {"bin", "hex", "srec"}, true},
      {"hex-address", &Given::hex_address, images, "ADDRESS",
       "Images: where one in HEX or S-records starts (default: by the input)", UINT32_MAX, {}, true},
      {"max-gap", &Given::max_gap, images, "BYTES",
       "Images: the widest gap in the input to fill with 0xff (default: 65536)", UINT32_MAX, {}, true},
      {"trailer-size", &Given::trailer_size, mcuboot, "BYTES",
       "Images: what MCUboot keeps free at the end of the slot (default: by its usual settings)",
       UINT32_MAX, {}, true},
      {"image-hash", &Given::image_hash, wolfboot_only, "HASH",
       "wolfBoot: the loader's hash (default: sha256)", 0, {"sha256", "sha384", "sha3-384"}},
      {"partition", &Given::partition, wolfboot_only, "N",
       "wolfBoot: 0 for the loader, 1 for the application (default), or another up to 15", 15},
      {"tlv", &Given::tlv, images, "TAG=HEX",
       "Images: add a signed entry of your own"},
      {"prehash", &Given::prehash, bare, "HASH",
       "For raw and lms: the message is the file's digest", 0, {"sha256", "sha384"}},
      {"detached", &Given::detached, {Format::cose}, "",
       "COSE: the payload is null, and travels apart"}};
  // clang-format on
  return table;
}

std::vector<OptionValue> values_of(const OptionRow& row, const FormatOptions& given) {
  const auto read = [&]<typename Value>(Value FormatOptions::*member) -> std::vector<OptionValue> {
    const Value& value = given.*member;
    if constexpr (std::is_same_v<Value, bool>) {
      if (value) return {std::uint64_t{1}};
    } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
      return {value.begin(), value.end()};
    } else if (value) {
      return {*value};
    }
    return {};
  };
  return std::visit(read, row.member);
}

std::vector<std::pair<std::string, OptionValue>> listed(const FormatOptions& given) {
  std::vector<std::pair<std::string, OptionValue>> list;
  for (const OptionRow& row : option_table()) {
    if (row.spells_only) continue;
    for (OptionValue& value : values_of(row, given)) list.emplace_back(row.name, std::move(value));
  }
  return list;
}

Error no_place_for_counter(const std::string& cause, const PublicKey& key, std::uint64_t size) {
  const bool can_tune = key.scheme == Scheme::hss && size <= sign::max_randomizer_message;
  return {Failure::usage, cause,
          can_tune ? "add --tune-in randomizer, or sign without tuning" : "sign without tuning"};
}

std::uint64_t content_limit(Format format, const FormatOptions& given) {
  if (given.attached) return max_attached_content;
  return given.detached ? UINT64_MAX : row_of(format).max_content;
}

bool is_detached(Format format, const FormatOptions& given) {
  return given.detached || (row_of(format).detached && !given.attached);
}

void check_content_size(const Source& content, const EnvelopeOptions& options) {
  const FormatRow& row = row_of(options.format);
  if (row.kind == FormatKind::image) check_firmware_size(content, options.given);
  const std::uint64_t most = content_limit(options.format, options.given);
  if (content.size() <= most) return;
  throw Error{Failure::usage,
              "the file has " + std::to_string(content.size()) + " bytes, and the format " +
                  std::string{row.name} + " holds at most " + std::to_string(most >> 20) + " MiB",
              "sign a manifest with the file's hash, or use --format raw or cms, which have no "
              "limit unless --attached"};
}

Sha256Digest Envelope::output_sha256(std::optional<Counter> counter, ByteView signature) const {
  if (quick_sha256) return quick_sha256(counter, signature);
  kernels::Midstate hash{kernels::Hash::sha256};
  write(counter, signature, kernels::SideBySide{{&hash}});
  return hash.sha256();
}

Envelope make_envelope(const Source& content, const EnvelopeOptions& options) {
  check_format_fits(options.format, options.key, options.params);
  check_options_fit(content, options);
  check_content_size(content, options);
  return row_of(options.format).writer(content, options);
}

}  // namespace hbsign::formats

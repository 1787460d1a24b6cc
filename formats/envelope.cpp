#include "formats/envelope.hpp"

#include <array>

#include "formats/cms.hpp"
#include "formats/cose.hpp"
#include "formats/image.hpp"
#include "formats/scheme.hpp"

namespace hbsign::formats {
namespace {

// In the order of Format.
constexpr std::array<std::string_view, 7> kFormatNames{"raw", "lms",  "image", "mcuboot-lms",
                                                       "cms", "cose", "x509"};

// Exactly the RFC's bytes. A counter is simply the end of the message.
class RawEnvelope final : public Envelope {
 public:
  RawEnvelope(const Source& content, const EnvelopeOptions& options)
      : dropped_prefix_{options.format == Format::lms ? hss_prefix_size : 0} {
    message_.head = [&content](const Sink& sink) { content.stream(sink); };
    if (options.with_counter) {
      message_.tail.resize(counter_size);
      message_.counter_at = 0;
    }
  }

  const Message& message() const override { return message_; }
  std::string_view suffix() const override { return ".sig"; }

  void write(std::optional<Counter>, ByteView signature, const Sink& out) const override {
    out(signature.subspan(dropped_prefix_));
  }

 private:
  std::size_t dropped_prefix_;
  Message message_;
};

void check_mcuboot_set(const PublicKey& key) {
  constexpr std::uint32_t kLmsSha256M32H10 = 6;
  constexpr std::uint32_t kLmotsSha256N32W8 = 4;
  const std::optional<PublicKey> bare = convert(key, Scheme::lms);
  const std::optional<hbs_params> params = bare ? standard_params(*bare) : std::nullopt;
  if (!params || params->type != kLmsSha256M32H10 || params->ots_type != kLmotsSha256N32W8) {
    throw Error{Failure::usage,
                "--format mcuboot-lms needs an LMS key with one level of "
                "LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W8",
                "make one with \"hbsign keygen NAME --params 10/8\", or use --format image"};
  }
}

void check_options_fit(const EnvelopeOptions& options) {
  const Format format = options.format;
  if (!is_image(format) && options.image != ImageOptions{}) {
    throw Error{Failure::usage, "the options for images mean nothing to " + flag_of(format),
                "add --format image, or leave them out"};
  }
  if (options.with_counter && (format == Format::mcuboot_lms || format == Format::cose)) {
    throw Error{Failure::usage, flag_of(format) + " has no place for a tuning counter",
                "add --tune-in randomizer, or sign without tuning"};
  }
}

}  // namespace

std::string_view name_of(Format format) {
  return kFormatNames.at(static_cast<std::size_t>(format));
}

std::string flag_of(Format format) { return "--format " + std::string{name_of(format)}; }

bool is_image(Format format) { return format == Format::image || format == Format::mcuboot_lms; }

Format format_named(std::string_view name) {
  for (std::size_t i = 0; i < kFormatNames.size(); ++i) {
    if (name == kFormatNames[i]) return static_cast<Format>(i);
  }
  throw Error{Failure::usage, "there is no format " + in_quotes(std::string{name}),
              "choose raw, lms, image, mcuboot-lms, cms, cose or x509"};
}

void check_format_fits(Format format, const PublicKey& key) {
  if (format == Format::lms) convert_for(key, Scheme::lms, flag_of(format));
  if (format == Format::cms) convert_for(key, Scheme::hss, "CMS (RFC 9708)");
  if (format == Format::cose) convert_for(key, Scheme::hss, "COSE (RFC 8778)");
  if (format == Format::mcuboot_lms) check_mcuboot_set(key);
  const bool is_standard =
      format == Format::cms || format == Format::cose || format == Format::x509;
  if (is_standard && !standard_params(key)) {
    throw Error{Failure::usage, std::string{name_of(format)} + " defines no research variant",
                "use a key of a standard set, or --format raw or image"};
  }
}

void check_content_size(const Source& content, const EnvelopeOptions& options) {
  if (is_image(options.format)) check_firmware_size(content, options.image);
  if (options.format == Format::cose && content.size() > max_attached_content) {
    throw Error{Failure::usage,
                "the file has " + std::to_string(content.size()) +
                    " bytes, and a COSE payload is limited to " +
                    std::to_string(max_attached_content >> 20) + " MiB",
                "sign a manifest that holds the file's hash, or use --format cms, image or raw"};
  }
}

std::unique_ptr<Envelope> make_envelope(const Source& content, const EnvelopeOptions& options) {
  check_format_fits(options.format, options.key);
  check_options_fit(options);
  check_content_size(content, options);
  switch (options.format) {
    case Format::raw:
    case Format::lms:
      return std::make_unique<RawEnvelope>(content, options);
    case Format::image:
    case Format::mcuboot_lms:
      return make_image_envelope(content, options);
    case Format::cms:
      return make_cms_envelope(content, options);
    case Format::cose:
      return make_cose_envelope(content, options);
    case Format::x509:
      break;
  }
  throw Error{Failure::usage, "\"hbsign sign\" does not make certificates",
              "use \"hbsign cert self-sign\", \"cert request\" or \"cert issue\""};
}

}  // namespace hbsign::formats

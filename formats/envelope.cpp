#include "formats/envelope.hpp"

#include <algorithm>

#include "core/kernels/side_by_side.hpp"
#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

void check_options_fit(const EnvelopeOptions& options) {
  const FormatRow& format = row_of(options.format);
  for (const auto& given : listed(options.given)) {
    const OptionRow& option = *std::ranges::find(option_table(), given.first, &OptionRow::name);
    if (const auto* number = std::get_if<std::uint64_t>(&given.second);
        number && *number > option.most) {
      throw Error{Failure::usage, "the option " + option.name + " is too large",
                  "give at most " + std::to_string(option.most)};
    }
    const auto takes_it = [&](const FormatRow& row) {
      return std::ranges::count(option.formats, row.format) != 0;
    };
    if (takes_it(format)) continue;
    throw Error{
        Failure::usage,
        "the option " + option.name + " means nothing to the format " + std::string{format.name},
        Reason::option_of_other_format,
        {option.name, in_words(format_names(takes_it), "or")}};
  }
  if (options.with_counter && !format.holds_counter) {
    throw Error{Failure::usage,
                "the format " + std::string{format.name} + " has no place for a tuning counter",
                Reason::no_place_for_counter};
  }
}

}  // namespace

const std::vector<OptionRow>& option_table() {
  using Given = FormatOptions;
  static const std::vector<Format> mcuboot{Format::image, Format::mcuboot_lms};
  static const std::vector<OptionRow> table{
      {"image-version", &Given::image_version, mcuboot, "X.Y.Z",
       "Images: the version in the header"},
      {"security-counter", &Given::security_counter, mcuboot, "N",
       "Images: the counter that devices hold against rollback", UINT32_MAX},
      {"load-address", &Given::load_address, mcuboot, "ADDRESS", "Images: where in RAM to load",
       UINT32_MAX},
      {"slot-size", &Given::slot_size, mcuboot, "BYTES", "Images: refuse one that would be larger",
       INT64_MAX},
      {"header-size", &Given::header_size, mcuboot, "BYTES",
       "Images: the room for the header (default: 512)", UINT16_MAX},
      {"header-in-place", &Given::header_in_place, mcuboot, "",
       "Images: the input starts with blank room for the header"},
      {"bare-lms", &Given::bare_lms, mcuboot, "",
       "Images: carry a one-level signature without the HSS prefix"},
      {"cert",
       &Given::cert,
       {Format::cms},
       "FILE",
       "CMS: enclose the signer's certificate, and any chain in that file"},
      {"attached", &Given::attached, {Format::cms}, "", "CMS: enclose the content"}};
  return table;
}

std::vector<std::pair<std::string, OptionValue>> listed(const FormatOptions& given) {
  std::vector<std::pair<std::string, OptionValue>> list;
  for (const OptionRow& row : option_table()) {
    const auto add = [&]<typename Value>(Value FormatOptions::*member) {
      if constexpr (std::is_same_v<Value, bool>) {
        if (given.*member) list.emplace_back(row.name, std::uint64_t{1});
      } else if (const Value& value = given.*member) {
        list.emplace_back(row.name, *value);
      }
    };
    std::visit(add, row.member);
  }
  return list;
}

void check_content_size(const Source& content, const EnvelopeOptions& options) {
  const FormatRow& row = row_of(options.format);
  if (row.shape == Shape::image) check_firmware_size(content, options.given);
  const std::uint64_t most = options.given.attached ? max_attached_content : row.max_content;
  if (content.size() <= most) return;
  throw Error{Failure::usage,
              "the file has " + std::to_string(content.size()) + " bytes, and the format " +
                  std::string{row.name} + " holds at most " + std::to_string(most >> 20) + " MiB",
              Reason::content_too_large};
}

Sha256Digest Envelope::output_sha256(std::optional<Counter> counter, ByteView signature) const {
  kernels::Midstate hash{kernels::Hash::sha256};
  write(counter, signature, kernels::SideBySide{{&hash}});
  return hash.sha256();
}

std::unique_ptr<Envelope> make_envelope(const Source& content, const EnvelopeOptions& options) {
  check_format_fits(options.format, options.key);
  check_options_fit(options);
  check_content_size(content, options);
  return row_of(options.format).writer(content, options);
}

}  // namespace hbsign::formats

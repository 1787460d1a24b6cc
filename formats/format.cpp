#include "formats/format.hpp"

#include "formats/cms/cms.hpp"
#include "formats/cose/cose.hpp"
#include "formats/image/image.hpp"
#include "formats/raw/raw.hpp"
#include "formats/wolfboot/wolfboot.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

// clang-format off
constexpr FormatRow rows[] = {  // In the order of Format.
    {.format = Format::raw, .name = "raw", .suffix = ".sig", .kind = FormatKind::bare,
     .detached = true,
     .writer = make_raw_envelope, .reader = open_raw},
    {.format = Format::lms, .name = "lms", .suffix = ".sig", .kind = FormatKind::bare,
     .detached = true, .scheme = Scheme::lms,
     .writer = make_raw_envelope, .reader = open_raw},
    {.format = Format::image, .name = "image", .suffix = ".img", .kind = FormatKind::image,
     .max_content = max_image_input,
     .writer = make_image_envelope, .reader = open_image, .verifier = verify_image},
    {.format = Format::mcuboot_lms, .name = "mcuboot-lms", .suffix = ".img", .kind = FormatKind::image,
     .holds_counter = false, .signs_digest = true, .max_content = max_image_input,
     .scheme = Scheme::lms, .check_key = check_mcuboot_key,
     .writer = make_image_envelope, .reader = open_image, .verifier = verify_image},
    {.format = Format::infineon, .name = "infineon", .suffix = ".img", .kind = FormatKind::image,
     .holds_counter = false, .signs_digest = true, .max_content = max_image_input,
     .check_key = check_infineon_key,
     .writer = make_image_envelope, .reader = open_image, .verifier = verify_image},
    {.format = Format::wolfboot, .name = "wolfboot", .suffix = ".img", .kind = FormatKind::image,
     .holds_counter = false, .signs_digest = true, .max_content = UINT32_MAX,
     .check_key = check_wolfboot_key,
     .writer = make_wolfboot_envelope, .reader = open_wolfboot, .verifier = verify_wolfboot},
    {.format = Format::cms, .name = "cms", .suffix = ".p7s", .kind = FormatKind::container,
     .detached = true, .scheme = Scheme::hss, .standard = "CMS (RFC 9708)",
     .writer = make_cms_envelope, .reader = open_cms},
    {.format = Format::cose, .name = "cose", .suffix = ".cose", .kind = FormatKind::container,
     .holds_counter = false, .max_content = max_attached_content,
     .scheme = Scheme::hss, .standard = "COSE (RFC 8778)",
     .writer = make_cose_envelope, .reader = open_cose},
    {.format = Format::x509, .name = "x509", .suffix = ".crt", .kind = FormatKind::certificate,
     .standard = "X.509 (RFC 9802)",
     .writer = make_x509_envelope, .reader = open_x509, .verifier = verify_x509},
};
// clang-format on

}  // namespace

std::span<const FormatRow> format_table() { return rows; }
const FormatRow& row_of(Format format) { return rows[static_cast<std::size_t>(format)]; }
std::string_view name_of(Format format) { return row_of(format).name; }

Format format_named(std::string_view name) {
  for (const FormatRow& row : rows) {
    if (name == row.name) return row.format;
  }
  throw Error{Failure::usage, "there is no format " + in_quotes(std::string{name}),
              "choose " + in_words(format_names(), "or")};
}

std::vector<std::string> format_names(const std::function<bool(const FormatRow&)>& test) {
  std::vector<std::string> names;
  for (const FormatRow& row : rows) {
    if (!test || test(row)) names.emplace_back(row.name);
  }
  return names;
}

std::string in_words(const std::vector<std::string>& names, const std::string& conjunction) {
  std::string words;
  for (const std::string& name : names) {
    if (!words.empty()) words += &name == &names.back() ? " " + conjunction + " " : ", ";
    words += name;
  }
  return words;
}

PublicKey key_for(Format format, const PublicKey& key) {
  const FormatRow& row = row_of(format);
  const std::string title =
      row.standard.empty() ? "the format " + std::string{row.name} : std::string{row.standard};
  PublicKey converted = convert_for(key, row.scheme.value_or(key.scheme), title);
  if (!row.standard.empty() && !standard_params(key)) {
    throw Error{Failure::usage, title + " defines no research variant",
                "use a key of a standard set, or --format raw or image"};
  }
  return converted;
}

void check_format_fits(Format format, const PublicKey& key, const std::string& params) {
  if (row_of(format).check_key != nullptr) row_of(format).check_key(key, params);
  key_for(format, key);
}

bool can_stand_in(Format have, Format wanted) {
  const FormatRow& from = row_of(have);
  const FormatRow& to = row_of(wanted);
  if (have == wanted) return false;
  if (from.signs_digest) return to.signs_digest && from.writer == to.writer;
  // A CMS signature without attributes is on the content itself.
  return from.kind == FormatKind::bare &&
         (to.kind == FormatKind::bare || to.signs_digest || wanted == Format::cms);
}

}  // namespace hbsign::formats

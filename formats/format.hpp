// The table of formats. A new format is a folder of its own and a row in format.cpp.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/support/public_key.hpp"
#include "core/support/stream.hpp"

namespace hbsign::formats {

enum class Format { raw, lms, image, mcuboot_lms, infineon, wolfboot, cms, cose, x509 };

enum class FormatKind {
  bare,        // The signature alone. A tuning counter is appended to the signed file.
  container,   // Signatures around their content, or detached from it.
  image,       // Firmware with a header for a boot loader.
  certificate  // It holds all that it signs, and is not made from a file.
};

using Fact = std::variant<bool, std::uint64_t, std::string, std::vector<std::string>>;
using Facts = std::vector<std::pair<std::string, Fact>>;

// Opens the file that a detached signature is about, or throws Error.
using ContentFile = std::function<const Source&()>;

struct Envelope;
struct EnvelopeOptions;
struct Container;
struct VerifyOptions;
struct Verified;

struct FormatRow {
  Format format;
  std::string_view name;
  std::string_view suffix;  // What follows the signed file's name in that of the output.
  FormatKind kind;
  bool detached = false;      // What is written does not hold the content.
  bool holds_counter = true;  // The message can have room for a tuning counter.
  bool signs_digest = false;  // The message is a bare digest, which says nothing of its origin.
  std::uint64_t max_content = std::numeric_limits<std::uint64_t>::max();

  // The keys that fit: of this scheme, of a standard set if a standard is named, and a last check.
  std::optional<Scheme> scheme = {};
  std::string_view standard = {};
  void (*check_key)(const PublicKey&, const std::string& params) = nullptr;

  Envelope (*writer)(const Source& content, const EnvelopeOptions&) = nullptr;
  Container (*reader)(const Source& file, Scheme, const ContentFile&) = nullptr;
  // Unless the verdict is simply on the signatures that the reader finds.
  Verified (*verifier)(Format, const PublicKey&, const Source& file,
                       const VerifyOptions&) = nullptr;
};

std::span<const FormatRow> format_table();
const FormatRow& row_of(Format format);

std::string_view name_of(Format format);
Format format_named(std::string_view name);  // Throws Error.

// The names of the formats that pass `test`, and such names as "raw, lms or cms".
std::vector<std::string> format_names(const std::function<bool(const FormatRow&)>& test = {});
std::string in_words(const std::vector<std::string>& names, const std::string& conjunction);

// `key` in the encoding that `format` uses. Throws Error if the format has none for it.
PublicKey key_for(Format format, const PublicKey& key);

// Throws Error unless this key can sign in `format`. A public key shows only its top level, so
// give `params`, the name of its whole set, where that is known.
void check_format_fits(Format format, const PublicKey& key, const std::string& params = {});

// Whether one who may sign in the format `have` can get a signature that is valid in the other
// format `wanted`, on content of their choice.
bool can_stand_in(Format have, Format wanted);

// The hint for a format that needs a key of another parameter set.
inline std::string make_key_of_set(const std::string& set) {
  return "make one with \"hbsign keygen NAME --params " + set + "\", or use --format image";
}

}  // namespace hbsign::formats

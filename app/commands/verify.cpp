#include <algorithm>
#include <filesystem>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "app/cli/sign_request.hpp"
#include "app/commands/commands.hpp"
#include "core/sign/verification.hpp"
#include "formats/codec/armour.hpp"
#include "formats/keys/public_key.hpp"
#include "formats/verify.hpp"

namespace hbsign::app {
namespace {

using formats::Format;
using formats::FormatKind;

std::string flag_of(Format format) { return "--format " + std::string{name_of(format)}; }

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

void check_options(const Arguments& arguments, Format format) {
  const auto only_for = [&](const std::string& option, const auto& applies) {
    if (applies(row_of(format)) || !arguments.has(option)) return;
    throw Error{Failure::usage, option + " means nothing to " + flag_of(format),
                "it is for " + formats::in_words(formats::format_names(applies), "and")};
  };
  only_for("--sig", [](auto& row) { return row.detached || row.kind == FormatKind::container; });
  only_for("--min-security-counter", [](auto& row) { return row.kind == FormatKind::image; });
  only_for("--extract", [](auto& row) { return row.kind == FormatKind::container; });
  for (const formats::OptionRow& shared : formats::option_table())
    only_for("--" + shared.name, [&](auto& row) { return shared.is_for(row.format); });
  if (arguments.has("--sig")) {
    arguments.refuse({"--attached"}, "says that FILE holds its signature, but --sig names one",
                     "leave out one of the two");
  }
  if (arguments.all("FILE").size() > 1) {
    arguments.refuse({"--sig", "--plain", "--extract"}, "is for one file only",
                     "verify each file by itself, or leave it out");
  }

  int from_input = 0;
  for (const char* name : {"FILE", "--sig", "--plain", "--pub", "--ca", "--crl"}) {
    for (const std::string& path : arguments.all(name)) from_input += path == "-";
  }
  if (from_input > 1) {
    throw Error{Failure::usage, "only one file can come from standard input", "name the others"};
  }
}

// A container is read into memory. Content and images may have any size.
std::uint64_t pipe_limit(const Arguments& arguments, Format format) {
  const bool is_container = !arguments.has("--sig") && !arguments.has("--detached") &&
                            (format == Format::x509 || format == Format::cose ||
                             arguments.has("--attached") || arguments.has("--extract"));
  return is_container ? formats::max_container_size : InputFile::unlimited;
}

// The verdict on one file, under `trust` or else under any of `keys`.
class Verification {
 public:
  Verification(const Arguments& arguments, Format format,
               const std::optional<formats::Trust>& trust, const std::vector<TrustedKey>& keys,
               std::string path)
      : arguments_{arguments},
        format_{format},
        trust_{trust},
        keys_{keys},
        path_{std::move(path)},
        file_{path_, "file", pipe_limit(arguments, format)} {
    if (const auto output = arguments.text("--extract")) {
      extract_.emplace(*output, Content::binary, arguments.has("--force"));
      extract_->refuse_if_input(arguments, {"--pub", "--sig", "--ca", "--crl"});
      extract_->refuse_if_blocked();
    }
  }

  // Returns only if the signature is good.
  formats::Verified run() {
    try {
      return check();
    } catch (const Error& error) {
      const bool may_be_a_mistake =
          error.failure() == Failure::invalid || error.failure() == Failure::usage;
      const std::optional<std::string> hint = may_be_a_mistake ? likely_mistake() : std::nullopt;
      throw Error{error.failure(), error.what(), hint.value_or(error.hint())};
    }
  }

  const TrustedKey* signer() const { return signer_; }  // After run(), unless there is trust.

 private:
  formats::Verified check() {
    formats::VerifyOptions options{
        .needs_attached = extract_.has_value(),
        .min_security_counter = static_cast<std::uint32_t>(
            arguments_.number("--min-security-counter", 0, UINT32_MAX).value_or(0)),
        .exact_scheme = arguments_.has("--scheme"),
        .file_name = path_,
        .hex_address = arguments_.number("--hex-address", 0, UINT32_MAX),
        .slot_size = arguments_.number("--slot-size")};
    if (const std::optional<std::string> path = signature_path()) {
      signature_.emplace(*path, "signature", formats::max_container_size);
      options.content = [this]() -> const Source& { return file_; };
    }
    if (const auto path = arguments_.text("--plain")) {
      const Source& twin = twin_.emplace(*path, "clear twin");
      options.content = [&twin]() -> const Source& { return twin; };
    }
    if (const auto hash = arguments_.text("--prehash"))
      options.content = formats::prehashed(options.content, *hash);
    const Source& judged = signature_ ? *signature_ : file_;
    formats::Verified verified = trust_ ? formats::verify(format_, *trust_, judged, options)
                                        : check_under_keys(judged, options);
    if (extract_) extract_->write(verified.attached);
    return verified;
  }

  formats::Verified check_under_keys(const Source& judged, const formats::VerifyOptions& options) {
    std::string causes;
    std::string hint;
    for (const TrustedKey& one : keys_) {
      try {
        formats::Verified verified = formats::verify(format_, one.key, judged, options);
        formats::check_dates(format_, one.file, one.key, judged);
        signer_ = &one;
        return verified;
      } catch (const Error& error) {
        if (error.failure() != Failure::invalid || keys_.size() == 1) throw;
        causes +=
            (causes.empty() ? "under " : "; under ") + in_quotes(one.path) + ", " + error.what();
        hint = error.hint();
      }
    }
    throw Error{Failure::invalid, causes, hint};
  }

  std::string with_suffix_of(Format format) const {
    return path_ + std::string{row_of(format).suffix};
  }

  // Nothing if FILE carries its own signature.
  std::optional<std::string> signature_path() const {
    if (arguments_.has("--sig")) return arguments_.text("--sig");
    const bool detached = row_of(format_).detached || arguments_.has("--detached");
    if (!detached || arguments_.has("--attached")) return std::nullopt;
    const std::string path = with_suffix_of(format_);
    if (format_ == Format::cms && !exists(path) && is_meant_as_container()) return std::nullopt;
    if (path_ == "-") {
      throw Error{Failure::usage, "standard input has no name to find a signature by",
                  "name the signature with --sig"};
    }
    return path;
  }

  // FILE's bytes must never make it one: anyone can wrap a signed file and its signature in a
  // container that is also a script or an archive of their own, and withhold the .p7s.
  bool is_meant_as_container() const {
    const std::string suffix = std::filesystem::path{path_}.extension();
    if (arguments_.has("--extract") || suffix == ".p7m" || suffix == ".p7s" || suffix == ".cms") {
      return true;
    }
    // Keys and certificates have this suffix too, and their readers would take PEM from inside.
    return suffix == ".der" && formats::recognise(file_) == Format::cms &&
           (file_.size() > formats::max_container_size || !formats::contains_pem(read_all(file_)));
  }

  std::optional<std::string> likely_mistake() const {
    if ((arguments_.has("--sig") || arguments_.has("--detached")) && !signature_)
      return std::nullopt;
    const std::optional<Format> seen = formats::recognise(signature_ ? *signature_ : file_);
    if (seen && seen != format_) return "this looks like a container: use " + flag_of(*seen);
    if (signature_)
      return keys_.size() == 1 ? other_lms_encoding(keys_[0].key, *signature_) : std::nullopt;
    if (seen == Format::cms && !arguments_.has("--attached") && !is_meant_as_container()) {
      return "if you expect FILE to be a CMS container, add --attached; if not, do not use it";
    }
    if (seen || path_ == "-") return std::nullopt;

    if (const std::string container = with_suffix_of(format_);
        !row_of(format_).detached && exists(container)) {
      return "give the container as FILE: " + in_quotes(container);
    }
    if (exists(path_ + ".p7s") && (format_ != Format::cms || arguments_.has("--attached"))) {
      return in_quotes(path_ + ".p7s") +
             " exists: " + (format_ == Format::cms ? "leave out --attached" : "use --format cms");
    }
    if (exists(path_ + ".tuned.sig")) {
      return "a tuned signature is on the tuned file: verify " + in_quotes(path_ + ".tuned");
    }
    for (const char* suffix : {".img", ".cose"}) {
      if (exists(path_ + suffix)) return "give the container as FILE: " + in_quotes(path_ + suffix);
    }
    if (path_.ends_with(".sig"))
      return "give the signed file as FILE, and its signature with --sig";
    return std::nullopt;
  }

  static std::optional<std::string> other_lms_encoding(const PublicKey& key,
                                                       const Source& signature) {
    if (signature.size() > formats::max_signature_size) return std::nullopt;
    const bool bare = key.scheme == Scheme::lms;
    const std::optional<PublicKey> other = formats::convert(key, bare ? Scheme::hss : Scheme::lms);
    if (!other || !sign::signature_facts(*other, read_all(signature))) return std::nullopt;
    return bare ? "this looks like an HSS signature: use --format raw and the key's PEM or HSS form"
                : "this looks like a bare LMS signature: use --format lms";
  }

  const Arguments& arguments_;
  Format format_;
  const std::optional<formats::Trust>& trust_;
  const std::vector<TrustedKey>& keys_;
  const TrustedKey* signer_ = nullptr;
  std::string path_;
  InputFile file_;
  std::optional<InputFile> signature_;
  std::optional<InputFile> twin_;
  std::optional<Output> extract_;
};

void report_valid(Json fields, const formats::Verified& verified, bool lacks_path) {
  if (!verified.params.empty()) {  // A classical signature has none of these.
    fields.update({{"params", verified.params},
                   {"index", verified.index},
                   {"chain_steps", verified.chain_steps}});
  }
  add_facts(fields, verified.facts);
  if (lacks_path) fields["path_validated"] = false;
  report(fields);
}

int run_verify(const Arguments& arguments) {
  const Format format = formats::format_named(arguments.text("--format").value_or("raw"));
  check_options(arguments, format);
  const std::optional<formats::Trust> trust = trust_from(arguments, format);
  const std::vector<TrustedKey> keys = trusted_keys(arguments, format);
  const std::vector<std::string> paths = arguments.all("FILE");
  const bool is_batch = paths.size() > 1 || keys.size() > 1;
  const bool lacks_path = format == Format::x509 && !trust;

  std::vector<Failure> failures;
  for (const std::string& path : paths) {
    Json fields;
    if (is_batch) fields["file"] = path;
    try {
      Verification verification{arguments, format, trust, keys, path};
      const formats::Verified verified = verification.run();
      fields["valid"] = true;
      if (const TrustedKey* signer = verification.signer(); signer != nullptr && is_batch) {
        fields["public_key_file"] = signer->path;
        fields["fingerprint"] = fingerprint_of(signer->key);
      }
      report_valid(fields, verified, lacks_path);
    } catch (const Error& error) {
      if (error.failure() == Failure::interrupted) throw;
      if (error.failure() == Failure::invalid) fields["valid"] = false;
      const std::string where = is_batch ? in_quotes(path) + ": " : "";
      report_error({error.failure(), where + error.what(), error.hint()}, fields);
      failures.push_back(error.failure());
    }
  }
  if (lacks_path && failures.size() < paths.size()) {
    note(
        "one signature was checked: this is not path validation, which also checks names, "
        "constraints and revocation; --ca does that");
  }
  if (paths.size() > 1)
    note(fmt::format("{} of {} files are valid", paths.size() - failures.size(), paths.size()));
  // A file that is not valid counts for more than one that could not be judged.
  return failures.empty() ? 0 : static_cast<int>(std::ranges::min(failures));
}

}  // namespace

Command verify_command() {
  return {
      .name = "verify",
      .summary = "Check a signature",
      .description =
          "Runs the same verifier as the device, and needs no store. Exits with 0 if every file's "
          "signature is valid and with 1 if one is not. What it reports comes from the signed "
          "bytes alone.",
      .options =
          {{"FILE", "", "The signed file; or the image or container that holds what was signed",
            Takes::many, true},
           {"--pub", "FILE", "The signer's public key or certificate; of several, any will do",
            Takes::many},
           {"--sig", "FILE", "The detached signature (default: FILE.sig, or FILE.p7s for cms)"},
           option_of({"format", "FORMAT", "What was signed, and how (default: raw)",
                      formats::format_names()}),
           scheme_option("The scheme of a raw public key"),
           {"--attached", "", "FILE is a cms container, though not named .p7m, .p7s, .cms or .der"},
           {"--detached", "", "FILE is the payload of a cose message, by default FILE.cose"},
           request_option("prehash"),
           {"--min-security-counter", "N",
            "Reject an image whose security counter, or wolfBoot version, is lower"},
           {"--plain", "FILE",
            "The clear twin of an encrypted image, whose body is verified in its place"},
           {"--hex-address", "ADDRESS", "Reject an image that starts at another address"},
           {"--slot-size", "BYTES", "Reject an image whose file covers more flash than this"},
           {"--extract", "FILE", "If valid, write the content of a cose or cms container here"},
           force_option,
           {"--ca", "FILE",
            "In place of --pub, for cms and x509: trust these roots, and use any lists beside them",
            Takes::many},
           {"--crl", "FILE", "With --ca: revocation lists, of which every CA then needs one",
            Takes::many},
           {"--at", "DATE", "With --ca: judge dates as of 2030-01-31[T12:00:00Z] (default: now)"},
           {.name = "--purpose",
            .value_name = "PURPOSE",
            .help = "With --ca: what the chain must allow (default: code for cms, any for x509)",
            .choices = {"code", "email", "any"}}},
      .examples = {"hbsign verify --pub boot.pub firmware.bin",
                   "hbsign verify --pub boot.pub --format image --min-security-counter 7 app.img",
                   "hbsign verify --pub 2027.pub --pub 2028.pub --format image a.img b.img",
                   "hbsign verify --pub key.bin --scheme xmss --sig release.sig release.tar",
                   "hbsign verify --ca root.crt --crl root.crl --format cms firmware.bin"},
      .run = run_verify};
}

}  // namespace hbsign::app

#include <algorithm>
#include <filesystem>
#include <set>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/commands/commands.hpp"
#include "core/support/sha256.hpp"
#include "formats/codec/armour.hpp"
#include "formats/keys/public_key.hpp"
#include "formats/raw/raw.hpp"
#include "state/library.hpp"

namespace hbsign::app {
namespace {

using formats::Format, formats::Reading, formats::readings_of;

// Ignores what is only missing or malformed: inspect describes as much as it can.
void attempt(const std::function<void()>& action) {
  if (const std::optional<Error> fault = formats::try_reading(action)) detail(fault->what());
}

Json describe_key(const Arguments& arguments, const Source& file) {
  const Bytes bytes = read_all(file);
  std::optional<Scheme> scheme = scheme_from(arguments);
  if (const auto fitting = formats::schemes_that_fit(bytes); !scheme && fitting.size() == 1) {
    scheme = fitting.front();
  }
  const PublicKey key = formats::read_public_key(bytes, scheme);
  const auto set = sign::ParameterSet::parse(sign::key_params(key));
  const std::uint64_t levels = key.scheme == Scheme::hss ? formats::hss_levels(key) : set.levels();

  Json fields{{"kind", "public key"},
              {"scheme", formats::name_of(key.scheme)},
              {"params", set.name()},
              {"levels", levels},
              {"key_size", key.bytes.size()}};
  // An HSS key names only its top level.
  if (levels == set.levels()) {
    fields["signature_size"] =
        set.signature_size() - (key.scheme == Scheme::lms ? formats::hss_prefix_size : 0);
    fields["capacity"] = set.capacity();
  }
  fields["experimental"] = set.experimental();
  fields["fingerprint"] = fingerprint_of(key);
  return fields;
}

// Says only what all readings agree on.
void add_readings(Json& fields, const std::vector<Reading>& readings) {
  std::set<Scheme> schemes;
  std::set<sign::SignatureIndex> indices;
  std::vector<std::string> sets;
  for (const Reading& reading : readings) {
    schemes.insert(reading.scheme);
    indices.insert(reading.facts.index);
    sets.push_back(reading.facts.params);
  }
  if (schemes.size() == 1) fields["scheme"] = formats::name_of(*schemes.begin());
  if (sets.size() == 1) fields["params"] = sets.front();
  if (sets.size() > 1) fields["possible_params"] = sets;
  if (indices.size() == 1) fields["index"] = static_cast<std::uint64_t>(*indices.begin());
}

class Inspection {
 public:
  explicit Inspection(const Arguments& arguments)
      : arguments_{arguments}, path_{arguments.required("FILE")}, file_{path_, "file"} {
    if (arguments.has("--pub")) key_ = trusted_key(arguments);
    if (const auto path = arguments.text("--content")) content_.emplace(*path, "signed file");
    if (const auto path = arguments.text("--plain")) content_.emplace(*path, "clear twin");
  }

  Json describe() {
    if (file_.size() == 0) {
      throw Error{Failure::usage, in_quotes(path_) + " is empty", "check what was to write it"};
    }
    if (text_of(read_start(file_, 16)).starts_with(state::bundle_magic)) return describe_bundle();
    const std::optional<Format> format = formats::recognise(file_);
    if (format == Format::x509) return describe_x509();
    if (format) return describe_container(*format);
    if (file_.size() > formats::max_signature_size) throw unknown();

    const Bytes bytes = read_all(file_);
    const std::optional<Scheme> named = key_ ? std::nullopt : scheme_from(arguments_);
    const std::vector<Reading> readings =
        readings_of(bytes,
                    named ? std::vector{*named}
                          : std::vector{Scheme::hss, Scheme::lms, Scheme::xmss, Scheme::xmssmt},
                    key_);
    if (!readings.empty()) {
      const Scheme scheme = readings.front().scheme;
      const Format raw = scheme == Scheme::lms ? Format::lms : Format::raw;
      return describe_signatures(raw, formats::open_container(raw, file_, scheme, content()),
                                 readings);
    }
    constexpr std::size_t largest_binary_key = 256;
    // Raw keys and raw signatures both start with a small number.
    const bool no_binary_key =
        bytes.size() > largest_binary_key ||
        (bytes.front() == 0 && !named && formats::schemes_that_fit(bytes).empty());
    if (no_binary_key && !formats::is_text(bytes)) throw unknown();
    return describe_key(arguments_, file_);
  }

 private:
  Error unknown() const {
    return {Failure::usage,
            in_quotes(path_) + " is not a public key, signature, image or container" +
                (key_ ? " that fits the key" : ""),
            "check that it is the right file, and that it is whole"};
  }

  // A detached signature is about --content, or else the file whose name its own extends.
  formats::ContentFile content() {
    if (!content_ && key_ &&
        (path_.ends_with(".sig") || path_.ends_with(".p7s") || path_.ends_with(".cose"))) {
      attempt([&] {
        content_.emplace(std::filesystem::path{path_}.replace_extension(), "signed file");
      });
    }
    if (!content_) return nullptr;
    return [&content = *content_]() -> const Source& { return content; };
  }

  Json describe_bundle() const {
    Secret bundle(std::min<std::uint64_t>(file_.size(), state::max_bundle_size));
    file_.read(0, bundle);
    const state::KeyInfo key = state::describe_bundle(bundle);
    return {{"kind", "bundle"},
            {"params", key.parameters.name()},
            {"fingerprint", key.fingerprint()},
            {"first_index", key.first_index},
            {"end_index", key.end_index}};
  }

  Json describe_container(Format format) {
    formats::Container container =
        formats::open_container(format, file_, key_ ? key_->scheme : Scheme::hss, content());
    auto& all = container.signatures;
    if (all.empty()) {
      Json fields{{"kind", "container"},
                  {"format", format == Format::wolfboot ? "wolfboot" : "mcuboot"},
                  {"hash_based", false}};
      add_facts(fields, container.layout);
      return fields;
    }
    if (all.size() > 1) {
      const auto own =
          std::ranges::find_if(all, [&](const auto& one) { return chain_steps(one).has_value(); });
      std::rotate(all.begin(), own, all.end());
    }
    const formats::FoundSignature& found = all.front();
    std::vector<Scheme> schemes{found.scheme};
    // wolfBoot has one code for these two.
    if (format == Format::wolfboot && found.scheme != Scheme::hss)
      schemes = {Scheme::xmss, Scheme::xmssmt};
    std::vector<Reading> readings = readings_of(found.bytes, schemes, key_);
    if (readings.empty()) readings = readings_of(found.bytes, schemes, std::nullopt);
    return describe_signatures(found.format.value_or(format), container, readings);
  }

  Json describe_x509() {
    std::optional<PublicKey> subject_key;
    attempt([&] { subject_key = formats::read_public_key(read_all(file_), std::nullopt); });
    std::optional<formats::Container> container;
    attempt(
        [&] { container = formats::open_container(Format::x509, file_, Scheme::hss, nullptr); });
    // A classical CA may certify a hash-based key.
    if (!container && subject_key) return describe_key(arguments_, file_);

    if (container && subject_key && !key_) {
      attempt([&] {
        formats::verify(Format::x509, *subject_key, file_);
        key_ = subject_key;
        self_signed_ = true;
      });
    }
    Json fields = describe_container(Format::x509);
    if (subject_key) {
      attempt([&] { fields["subject_params"] = sign::key_params(*subject_key); });
      fields["subject_fingerprint"] = to_hex(sha256(subject_key->bytes));
    }
    return fields;
  }

  Json describe_signatures(Format format, const formats::Container& container,
                           const std::vector<Reading>& readings) const {
    const formats::FoundSignature& found = container.signatures.front();
    const bool is_raw = row_of(format).kind == formats::FormatKind::bare;
    Json fields{{"kind", is_raw ? "signature" : "container"}, {"format", formats::name_of(format)}};
    add_readings(fields, readings);
    fields["signature_size"] = found.bytes.size();
    if (container.signatures.size() > 1) fields["signers"] = container.signatures.size();
    if (const std::optional<std::uint64_t> steps = chain_steps(found)) {
      fields["chain_steps"] = *steps;
    } else {
      note(
          "chain steps need the signer's key (--pub) and the very bytes that it signed "
          "(--content, or --plain for an encrypted image)");
    }
    add_facts(fields, found.facts);
    add_facts(fields, found.layout);
    add_facts(fields, container.layout);
    fields["signed_fields"] = container.signed_fields;
    if (!is_raw) fields["unsigned_fields"] = container.unsigned_fields;
    if (self_signed_) fields["self_signed"] = true;
    return fields;
  }

  // Nothing unless the key verifies it: they follow from the digest, which the public key enters.
  std::optional<std::uint64_t> chain_steps(const formats::FoundSignature& found) const {
    std::optional<std::uint64_t> steps;
    if (const auto signer = key_ ? formats::convert(*key_, found.scheme) : std::nullopt) {
      attempt([&] {
        const sign::Verdict verdict = sign::verify(*signer, found.bytes, found.message);
        if (verdict.valid) steps = verdict.chain_steps;
      });
    }
    return steps;
  }

  const Arguments& arguments_;
  std::string path_;
  InputFile file_;
  std::optional<InputFile> content_;
  std::optional<PublicKey> key_;
  bool self_signed_ = false;
};

int run_inspect(const Arguments& arguments) {
  report(Inspection{arguments}.describe());
  return 0;
}

}  // namespace

Command inspect_command() {
  return {
      .name = "inspect",
      .summary = "Describe a public key, signature, image, container or bundle",
      .description =
          "Shows parameters, index, sizes and which fields the signature covers; with the "
          "signer's key, also the chain steps that a verifier walks. This is what the file says "
          "of itself: only \"hbsign verify\" gives a verdict.",
      .options = {{"FILE", "", "The file to describe", Takes::one, true},
                  {"--pub", "FILE", "The signer's public key or certificate"},
                  {"--content", "FILE",
                   "What a detached signature is about (default: FILE without its suffix)"},
                  {"--plain", "FILE", "The clear twin of an encrypted image"},
                  scheme_option("The scheme of a raw key or signature")},
      .examples = {"hbsign inspect boot.pub", "hbsign inspect app.img",
                   "hbsign inspect --pub boot.pub firmware.bin.sig"},
      .run = run_inspect};
}

}  // namespace hbsign::app

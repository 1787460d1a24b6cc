#include <filesystem>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "app/cli/signers.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

Bytes encode_key(const PublicKey& key, const std::string& format) {
  if (format == "pem") return to_bytes(bytes_of(formats::to_pem(key)));
  if (format == "der") return formats::to_der(key);
  if (format == "cose") return formats::to_cose_key(key);
  if (format == "mcuboot") return to_bytes(bytes_of(formats::to_mcuboot_pem(key)));
  if (format == "lms") return formats::convert_for(key, Scheme::lms, "--format lms").bytes;
  return key.bytes;
}

struct KeyToWrite {
  PublicKey key;                                 // As a store keeps it, so never bare LMS.
  std::optional<sign::ParameterSet> parameters;  // A file names only the top level of HSS.
};

KeyToWrite key_to_write(const Arguments& arguments, const std::string& name) {
  if (!arguments.has("--from")) {
    const state::KeyInfo info = uses_server(arguments) ? remote_from(arguments).key(name)
                                                       : open_store(arguments).key(name).info();
    return {info.public_key, info.parameters};
  }
  const Bytes file = read_file(name, "public key", max_key_file);
  const PublicKey key =
      formats::with_hss_prefix(formats::read_public_key(file, scheme_from(arguments)));
  if (key.scheme == Scheme::hss && !formats::convert(key, Scheme::lms)) return {key, std::nullopt};
  return {key, sign::ParameterSet::parse(sign::key_params(key))};
}

Bytes c_header(const Arguments& arguments, const std::vector<KeyToWrite>& given,
               const std::string& name) {
  std::vector<PublicKey> keys;
  std::optional<std::size_t> longest = 0;
  for (const auto& [key, parameters] : given) {
    const Scheme scheme = scheme_from(arguments).value_or(key.scheme);
    keys.push_back(formats::convert_for(key, scheme, "--scheme " + formats::name_of(scheme)));
    if (!parameters) longest.reset();
    if (parameters && longest) longest = std::max(*longest, parameters->signature_size());
  }
  const std::string symbol =
      arguments.text("--symbol")
          .value_or(arguments.has("--from") ? std::filesystem::path{name}.stem().string() : name);
  return to_bytes(bytes_of(formats::to_c_header(keys, symbol, longest)));
}

int run_pubkey(const Arguments& arguments) {
  const bool from = arguments.has("--from");
  if (arguments.has("NAME") == from) {
    throw Error{Failure::usage, from ? "--from contradicts NAME" : "NAME is required",
                "name keys of the store, or give each key's file with --from"};
  }
  const std::vector<std::string> names = arguments.all(from ? "--from" : "NAME");
  const std::string& name = names.front();
  const std::string format = arguments.text("--format").value_or("pem");
  if (format != "c" && (arguments.has("--symbol") || (arguments.has("--scheme") && !from))) {
    throw Error{Failure::usage, "--symbol and --scheme are for --format c",
                "leave them out; --format lms writes a bare LMS key"};
  }
  if (format != "c" && names.size() > 1) {
    throw Error{Failure::usage, "only a C header holds several keys",
                "give --format c, or write the keys one by one"};
  }
  std::vector<KeyToWrite> keys;
  std::vector<std::string> fingerprints;
  for (const std::string& one : names) {
    keys.push_back(key_to_write(arguments, one));
    fingerprints.push_back(fingerprint_of(keys.back().key));
  }
  const Bytes encoded =
      format == "c" ? c_header(arguments, keys, name) : encode_key(keys.front().key, format);

  const bool is_text = format == "pem" || format == "c" || format == "mcuboot";
  const std::string path = arguments.text("--output").value_or("-");
  Json fields{{"key", name}, {"format", format}, {"fingerprint", fingerprints.front()}};
  if (names.size() > 1)
    fields = {{"keys", names}, {"format", format}, {"fingerprints", fingerprints}};
  if (report_style().json && !arguments.has("--output")) {
    fields["public_key"] = is_text ? std::string{text_of(encoded)} : to_hex(encoded);
    report(fields, {});
    return 0;
  }
  const Output output{path, is_text ? Content::text : Content::binary, arguments.has("--force")};
  output.refuse_if_input(arguments, {"--from"});
  if (output.blocked() && !output.holds(stream_of(encoded))) output.refuse_if_blocked();
  output.write(encoded);
  if (path == "-") return 0;
  fields["public_key_file"] = path;
  const std::string what = names.size() > 1 ? "a table of " + counted(names.size(), "key")
                                            : "the public key of " + in_quotes(name);
  report(fields, {"wrote " + what + " to " + path});
  return 0;
}

}  // namespace

Command pubkey_command() {
  return {
      .name = "pubkey",
      .summary = "Write a key's public half",
      .description =
          "pem and der are a SubjectPublicKeyInfo (RFC 9802), raw is the RFC's bytes, lms the same "
          "without the HSS prefix, c a header for a bootloader, cose a COSE_Key (RFC 8778) and "
          "mcuboot the PEM of MCUboot's LMS branch. Needs no passphrase.",
      .options = with_server_options(
          {{"NAME", "", "The key's name; for c, several give a table", Takes::many},
           {"--from", "FILE", "Convert this key or certificate instead; needs no store",
            Takes::many},
           {.name = "--format",
            .value_name = "FORMAT",
            .help = "The encoding (default: pem)",
            .choices = {"pem", "der", "raw", "lms", "c", "cose", "mcuboot"}},
           output_option("Where to write it (default: standard output)"),
           {"--symbol", "PREFIX", "For c: how its names start (default: the first key's name)"},
           scheme_option("The scheme of a raw --from key. For c, lms gives the bare form"),
           force_option}),
      .examples = {"hbsign pubkey boot", "hbsign pubkey boot --format c -o boot_key.h",
                   "hbsign pubkey boot spare1 spare2 --format c -o boot_keys.h",
                   "hbsign pubkey boot --format raw -o boot.raw",
                   "hbsign pubkey --from boot.pub --format mcuboot"},
      .run = run_pubkey};
}

}  // namespace hbsign::app

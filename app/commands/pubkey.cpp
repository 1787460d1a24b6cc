#include <filesystem>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "app/cli/store_access.hpp"
#include "app/client/remote_key.hpp"
#include "app/commands/commands.hpp"
#include "core/support/sha256.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

Bytes encode_key(const PublicKey& key, const std::string& format, const std::string& symbol) {
  if (format == "pem") return to_bytes(bytes_of(formats::to_pem(key)));
  if (format == "der") return formats::to_der(key);
  if (format == "c") return to_bytes(bytes_of(formats::to_c_header(key, symbol)));
  if (format == "cose") return formats::to_cose_key(key);
  if (format == "mcuboot") return to_bytes(bytes_of(formats::to_mcuboot_pem(key)));
  if (format == "lms") return formats::convert_for(key, Scheme::lms, "--format lms").bytes;
  return key.bytes;
}

// As a store keeps it, so never bare LMS.
PublicKey key_to_write(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.text("--from");
  if (!path && service::uses_server(arguments)) {
    return service::RemoteKey{arguments, arguments.required("NAME")}.info().public_key;
  }
  if (!path) return named_key(arguments).info().public_key;
  const Bytes file = read_file(*path, "public key", max_key_file);
  return formats::with_hss_prefix(formats::read_public_key(file, scheme_from(arguments)));
}

int run_pubkey(const Arguments& arguments) {
  const std::optional<std::string> from = arguments.text("--from");
  if (arguments.has("NAME") == from.has_value()) {
    throw Error{Failure::usage, from ? "--from contradicts NAME" : "NAME is required",
                "name a key of the store, or give a key's file with --from"};
  }
  const std::string name = from ? *from : arguments.required("NAME");
  const std::string format = arguments.text("--format").value_or("pem");
  if (format != "c" && (arguments.has("--symbol") || (arguments.has("--scheme") && !from))) {
    throw Error{Failure::usage, "--symbol and --scheme are for --format c",
                "leave them out; --format lms writes a bare LMS key"};
  }
  const PublicKey stored = key_to_write(arguments);
  const Scheme scheme =
      format == "c" ? scheme_from(arguments).value_or(stored.scheme) : stored.scheme;
  const PublicKey key =
      formats::convert_for(stored, scheme, "--scheme " + formats::name_of(scheme));
  const std::string symbol = from ? std::filesystem::path{name}.stem().string() : name;
  const Bytes encoded = encode_key(key, format, arguments.text("--symbol").value_or(symbol));

  const bool is_text = format == "pem" || format == "c" || format == "mcuboot";
  const std::string path = arguments.text("--output").value_or("-");
  Fields fields{{"key", name}, {"format", format}, {"fingerprint", to_hex(sha256(stored.bytes))}};
  if (report_style().json && !arguments.has("--output")) {
    fields.emplace_back("public_key", is_text ? std::string{text_of(encoded)} : to_hex(encoded));
    report(fields, {});
    return 0;
  }
  const Output output{path, is_text ? Content::text : Content::binary, arguments.has("--force")};
  output.refuse_if_input(arguments, {"--from"});
  if (output.blocked() && !output.holds(stream_of(encoded))) output.refuse_if_blocked();
  output.write(encoded);
  if (path == "-") return 0;
  fields.emplace_back("public_key_file", path);
  report(fields, {"wrote the public key of " + in_quotes(name) + " to " + path});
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
      .options = service::with_server_options(
          {{"NAME", "", "The key's name"},
           {"--from", "FILE", "Convert this key or certificate instead; needs no store"},
           {.name = "--format",
            .value_name = "FORMAT",
            .help = "The encoding (default: pem)",
            .choices = {"pem", "der", "raw", "lms", "c", "cose", "mcuboot"}},
           {.name = "--output",
            .value_name = "FILE",
            .help = "Where to write it (default: standard output)",
            .short_name = "-o"},
           {"--symbol", "PREFIX", "For c: how its names start (default: the key's name)"},
           scheme_option("The scheme of a raw --from key. For c, lms gives the bare form"),
           force_option()}),
      .examples = {"hbsign pubkey boot", "hbsign pubkey boot --format c -o boot_key.h",
                   "hbsign pubkey boot --format raw -o boot.raw",
                   "hbsign pubkey --from boot.pub --format mcuboot"},
      .run = run_pubkey};
}

}  // namespace hbsign::app

#include "app/cli/checking.hpp"
#include "app/cli/output.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "app/service/remote_key.hpp"
#include "core/support/sha256.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

Bytes encode_key(const PublicKey& key, const std::string& format, const std::string& symbol) {
  if (format == "pem") return to_bytes(bytes_of(formats::to_pem(key)));
  if (format == "der") return formats::to_der(key);
  if (format == "c") return to_bytes(bytes_of(formats::to_c_header(key, symbol)));
  if (format == "cose") return formats::to_cose_key(key);
  if (format == "lms") return formats::convert_for(key, Scheme::lms, "--format lms").bytes;
  return key.bytes;
}

int run_pubkey(const Arguments& arguments) {
  const std::string name = arguments.required("NAME");
  const std::string format = arguments.text("--format").value_or("pem");
  if (format != "c" && (arguments.has("--symbol") || arguments.has("--scheme"))) {
    throw Error{Failure::usage, "--symbol and --scheme are for --format c",
                "leave them out; --format lms writes a bare LMS key"};
  }
  const PublicKey stored = service::uses_server(arguments)
                               ? service::RemoteKey{arguments, name}.info().public_key
                               : named_key(arguments).info().public_key;
  const Scheme scheme = scheme_from(arguments).value_or(stored.scheme);
  const PublicKey key =
      formats::convert_for(stored, scheme, "--scheme " + formats::name_of(scheme));
  const Bytes encoded = encode_key(key, format, arguments.text("--symbol").value_or(name));

  const bool is_text = format == "pem" || format == "c";
  const std::string path = arguments.text("--output").value_or("-");
  Fields fields{{"key", name}, {"format", format}, {"fingerprint", to_hex(sha256(stored.bytes))}};
  if (report_style().json && !arguments.has("--output")) {
    fields.emplace_back("public_key", is_text ? std::string{text_of(encoded)} : to_hex(encoded));
    report(fields, {});
    return 0;
  }
  const Output output{path, is_text ? Content::text : Content::binary, arguments.has("--force")};
  output.refuse_if_input(arguments);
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
          "without the HSS prefix, c a header for a bootloader and cose a COSE_Key (RFC 8778). "
          "Needs no passphrase.",
      .options = service::with_server_options(
          {key_name_argument(),
           {.name = "--format",
            .value_name = "FORMAT",
            .help = "The encoding (default: pem)",
            .choices = {"pem", "der", "raw", "lms", "c", "cose"}},
           {.name = "--output",
            .value_name = "FILE",
            .help = "Where to write it (default: standard output)",
            .short_name = "-o"},
           {"--symbol", "PREFIX", "For c: how its names start (default: the key's name)"},
           scheme_option("For c: lms gives the bare form of a key with one level"),
           force_option()}),
      .examples = {"hbsign pubkey boot", "hbsign pubkey boot --format c -o boot_key.h",
                   "hbsign pubkey boot --format raw -o boot.raw"},
      .run = run_pubkey};
}

}  // namespace hbsign::app

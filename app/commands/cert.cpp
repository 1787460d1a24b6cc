#include <filesystem>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
#include "app/cli/signers.hpp"
#include "app/commands/cert_signing.hpp"
#include "app/commands/commands.hpp"
#include "core/support/secret.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

Bytes serial_from(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.text("--serial");
  if (!text) return random_bytes(16);
  if (text->starts_with("0x")) {
    const std::string digits = (text->size() % 2 == 0 ? "" : "0") + text->substr(2);
    if (std::optional<Bytes> serial = from_hex(digits)) return std::move(*serial);
  }
  Bytes serial;
  append_big_endian(serial, arguments.number("--serial").value_or(0), 8);
  return serial;
}

formats::CertificateFields fields_from(const Arguments& arguments) {
  if (arguments.has("--days") && arguments.has("--not-after")) {
    throw Error{Failure::usage, "--days and --not-after both say when the certificate expires",
                "give one of them"};
  }
  constexpr std::uint64_t most_days = 3'000'000;
  const auto start = arguments.text("--not-before");
  const auto end = arguments.text("--not-after");
  const auto days = arguments.number("--days", 1, most_days);

  formats::CertificateFields fields;
  fields.subject = arguments.text("--subject");
  fields.serial = serial_from(arguments);
  fields.not_before = start ? formats::parse_time(*start) : std::time(nullptr);
  if (end) fields.not_after = formats::parse_time(*end);
  if (days) {
    fields.not_after =
        fields.not_before + static_cast<std::time_t>(*days) * formats::seconds_per_day;
  }
  fields.path_length = arguments.number("--path-length", 0, 255);
  fields.extensions = arguments.all("--extension");
  return fields;
}

int sign_certificate(const Arguments& arguments, Signer& signer, Draft draft) {
  draft.has_random_serial = !arguments.has("--serial");
  return sign_draft(arguments, signer, draft);
}

int self_sign(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  formats::CertificateFields fields = fields_from(arguments);
  fields.ca = true;
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  const Bytes body = formats::self_signed_body(signer->key().public_key, fields);
  for (const std::string& doubt : formats::doubts_about(body, {}, {})) warn(doubt);
  return sign_certificate(arguments, *signer, {"certificate", body, name + ".crt"});
}

int make_request(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  const Bytes body = formats::request_body(
      signer->key().public_key, arguments.required("--subject"), arguments.all("--extension"));
  return sign_draft(arguments, *signer, {"request", body, name + ".csr"});
}

void check_subject_options(const Arguments& arguments) {
  const bool has_key = arguments.has("--subject-key");
  if (has_key == arguments.has("REQUEST")) {
    throw Error{Failure::usage, "a certificate needs either a REQUEST or --subject-key",
                "give one of them"};
  }
  if (has_key && !arguments.has("--subject")) {
    throw Error{Failure::usage, "--subject-key needs --subject, since a key names nobody",
                "add, say, --subject 'CN=Release signer,O=Example'"};
  }
  if (!has_key && arguments.has("--scheme")) {
    throw Error{Failure::usage, "--scheme means nothing to a request",
                "it is for a raw --subject-key"};
  }
}

int issue(const Arguments& arguments) {
  check_subject_options(arguments);
  const bool has_request = arguments.has("REQUEST");
  const std::string path = arguments.required(has_request ? "REQUEST" : "--subject-key");
  formats::CertificateFields fields = fields_from(arguments);
  fields.ca = arguments.has("--ca");
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  const Bytes issuer = read_der(arguments.required("--issuer"), "issuer's certificate");
  formats::Applicant applicant{.scheme = scheme_from(arguments)};
  Bytes& subject = has_request ? applicant.request : applicant.key_file;
  subject = has_request ? read_der(path, "request") : read_file(path, "public key", max_key_file);

  const Bytes body = formats::issued_body(signer->key().public_key, issuer, applicant, fields);
  if (has_request) note("the request names the subject " + in_quotes(formats::subject_of(subject)));
  for (const std::string& doubt : formats::doubts_about(body, issuer, applicant.request))
    warn(doubt);
  const std::string output =
      path == "-" ? path : std::filesystem::path{path}.replace_extension(".crt").string();
  return sign_certificate(arguments, *signer, {"certificate", body, output, {issuer, subject}});
}

std::vector<Option> with_common_options(std::vector<Option> options, const std::string& output) {
  options.push_back({"--extension", "NAME=VALUE",
                     "Add or replace an extension, written as for openssl -addext", Takes::many});
  return with_signing_options(std::move(options), output);
}

std::vector<Option> with_certificate_options(std::vector<Option> options, const std::string& days) {
  options.insert(
      options.end(),
      {{"--days", "N", "How long it is valid (default: " + days + ")"},
       {"--not-before", "DATE", "When it becomes valid, as 2030-01-31[T12:00:00Z] (default: now)"},
       {"--not-after", "DATE", "When it expires, instead of --days"},
       {"--serial", "N", "Its serial number, decimal or after 0x (default: 128 random bits)"},
       {"--path-length", "N", "How many CAs may stand below this one (default: any number)"}});
  return options;
}

}  // namespace

std::vector<Command> cert_commands() {
  const Option subject{"--subject", "DN", "The key's holder, such as \"CN=Boot root,O=Example\"",
                       Takes::one, true};
  const std::vector<Option> issue_options{
      {"REQUEST", "", "The certification request, PEM or DER"},
      issuer_option(),
      {"--subject-key", "FILE", "In place of REQUEST: a public key, which --subject names"},
      scheme_option("The scheme of a raw --subject-key"),
      {"--subject", "DN", "The key's holder (default: the one that the request names)"},
      {"--ca", "", "Let the new certificate issue others", Takes::nothing}};
  const std::string issued_days = std::to_string(formats::leaf_days) + ", or " +
                                  std::to_string(formats::ca_days) +
                                  " for a CA, but not beyond the issuer's end";
  return {
      {.name = "cert",
       .summary = "Make X.509 certificates, requests and revocation lists",
       .description = "Follows RFC 9802. Each of them spends one index of the key.",
       .options = {},
       .examples = {},
       .run = nullptr},
      {.name = "cert self-sign",
       .summary = "Make a root certificate",
       .description = "Makes a self-signed CA certificate for a key of the store.",
       .options = with_common_options(
           with_certificate_options({subject}, std::to_string(formats::root_days)), "NAME.crt"),
       .examples = {"hbsign cert self-sign --key root --subject 'CN=Boot root,O=Example'"},
       .run = self_sign},
      {.name = "cert request",
       .summary = "Make a certification request",
       .description = "Makes a PKCS #10 request for a key of the store, signed by that key.",
       .options = with_common_options({subject}, "NAME.csr"),
       .examples = {"hbsign cert request --key signer --subject 'CN=Release signer,O=Example'"},
       .run = make_request},
      {.name = "cert issue",
       .summary = "Issue a certificate for a request or a public key",
       .description =
           "Checks the request's signature, and certifies its subject and its key, which may be "
           "hash-based or classical. Extensions come from the options alone, never from the "
           "request. --subject-key needs no signature from the subject, so make sure whose key it "
           "is.",
       .options = with_common_options(with_certificate_options(issue_options, issued_days),
                                      "REQUEST or the key's file, with the suffix .crt"),
       .examples = {"hbsign cert issue --key root --issuer root.crt signer.csr "
                    "--extension extendedKeyUsage=codeSigning",
                    "hbsign cert issue --key root --issuer root.crt --subject-key boot.pub "
                    "--subject 'CN=Boot signer'"},
       .run = issue},
      cert_crl_command()};
}

}  // namespace hbsign::app

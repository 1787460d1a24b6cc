#include "app/cli/report.hpp"
#include "app/cli/signers.hpp"
#include "app/commands/cert_signing.hpp"
#include "app/commands/commands.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

int self_sign(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  formats::CertificateFields fields = fields_from(arguments);
  fields.ca = true;
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  const Bytes body = formats::self_signed_body(signer->key().public_key, fields);
  for (const std::string& doubt : formats::doubts_about(body, {}, {})) warn(doubt);
  return sign_drafts(arguments, *signer,
                     {{.noun = "certificate",
                       .body = body,
                       .default_path = name + ".crt",
                       .has_random_serial = !arguments.has("--serial")}});
}

int make_request(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  const Bytes body = formats::request_body(
      signer->key().public_key, arguments.required("--subject"), arguments.all("--extension"));
  return sign_drafts(arguments, *signer, {{"request", body, name + ".csr"}});
}

}  // namespace

std::vector<Command> cert_commands() {
  const Option subject{"--subject", "DN", "The key's holder, such as \"CN=Boot root,O=Example\"",
                       Takes::one, true};
  return {{.name = "cert",
           .summary = "Make X.509 certificates, requests and revocation lists",
           .description = "Follows RFC 9802. Each of them spends one index of the key.",
           .options = {},
           .examples = {},
           .run = nullptr},
          {.name = "cert self-sign",
           .summary = "Make a root certificate",
           .description = "Makes a self-signed CA certificate for a key of the store.",
           .options = with_signing_options(
               with_certificate_options({subject}, std::to_string(formats::root_days)), "NAME.crt"),
           .examples = {"hbsign cert self-sign --key root --subject 'CN=Boot root,O=Example'"},
           .run = self_sign},
          {.name = "cert request",
           .summary = "Make a certification request",
           .description = "Makes a PKCS #10 request for a key of the store, signed by that key.",
           .options = with_signing_options({subject, extension_option}, "NAME.csr"),
           .examples = {"hbsign cert request --key signer --subject 'CN=Release signer,O=Example'"},
           .run = make_request},
          cert_issue_command(),
          cert_crl_command()};
}

}  // namespace hbsign::app

#include <filesystem>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "core/support/secret.hpp"
#include "formats/codec/armour.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

constexpr std::time_t kSecondsPerDay = 24 * 60 * 60;
constexpr std::uint64_t kRootDays = 7305;  // Twenty years.
constexpr std::uint64_t kIssuedDays = 365;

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

formats::CertificateFields fields_from(const Arguments& arguments, std::uint64_t default_days) {
  if (arguments.has("--days") && arguments.has("--not-after")) {
    throw Error{Failure::usage, "--days and --not-after both say when the certificate expires",
                "give one of them"};
  }
  constexpr std::uint64_t kMostDays = 3'000'000;
  const auto start = arguments.text("--not-before");
  const auto end = arguments.text("--not-after");
  const auto days =
      static_cast<std::time_t>(arguments.number("--days", 1, kMostDays).value_or(default_days));

  formats::CertificateFields fields;
  fields.subject = arguments.text("--subject");
  fields.serial = serial_from(arguments);
  fields.not_before = start ? formats::parse_time(*start) : std::time(nullptr);
  fields.not_after = end ? formats::parse_time(*end) : fields.not_before + days * kSecondsPerDay;
  fields.path_length = arguments.number("--path-length", 0, 255);
  fields.extensions = arguments.all("--extension");
  return fields;
}

Bytes read_der(const std::string& path, const std::string& role) {
  const Bytes file = read_file(path, role, formats::max_certificate_size);
  std::vector<formats::Block> blocks =
      formats::unarmour(file, "the " + role + " " + in_quotes(path));
  if (blocks.size() > 1) {
    throw Error{Failure::usage, "the " + role + " " + in_quotes(path) + " holds several PEM blocks",
                "keep only the one that is meant"};
  }
  if (formats::contains_pem(blocks.front().bytes)) {
    throw Error{Failure::usage, "the " + role + " " + in_quotes(path) + " has a PEM block inside",
                "do not use it: other tools would show that block in its place"};
  }
  return std::move(blocks.front().bytes);
}

struct Product {
  const char* noun;
  const char* pem_label;
};
constexpr Product kCertificate{"certificate", "CERTIFICATE"};
constexpr Product kRequest{"request", "CERTIFICATE REQUEST"};

// What decides the body, apart from the clock and a random serial. `inputs` are the files'
// contents.
Sha256Digest draft_hash(const Arguments& arguments, const Product& product,
                        const std::vector<Bytes>& inputs) {
  std::string text = product.noun;
  for (const Bytes& input : inputs) text += ' ' + to_hex(input);
  for (const std::string name : {"--subject", "--extension", "--days", "--not-before",
                                 "--not-after", "--serial", "--path-length", "--ca"}) {
    for (const std::string& value : arguments.all(name))
      text += ' ' + name + '=' + to_hex(bytes_of(value));
  }
  return sha256(bytes_of(text));
}

int sign_and_write(const Arguments& arguments, const state::Key& key, const Product& product,
                   const Bytes& body, const std::string& default_path,
                   const std::vector<Bytes>& inputs = {}) {
  const std::string& name = key.info().name;
  const bool as_der = arguments.has("--der");
  const Output output{arguments.text("--output").value_or(default_path),
                      as_der ? Content::binary : Content::text, arguments.has("--force")};
  output.refuse_if_input(arguments, {"--issuer", "REQUEST"});
  const bool in_the_way = output.blocked();
  if (formats::contains_pem(body)) {
    throw Error{Failure::usage,
                "the " + std::string{product.noun} + " would have a PEM block inside it",
                "take it out of the subject or extension: other tools would read it instead"};
  }

  const auto encoded = [&](const state::Signed& made) {
    Bytes der;
    made.write([&](ByteView piece) { append(der, piece); });
    return as_der ? der : to_bytes(bytes_of(formats::armour(product.pem_label, der)));
  };
  check_allowed(arguments, key.info().parameters);
  state::Order order = key.prepare({.id = request_id_from(arguments),
                                    .format = formats::Format::x509,
                                    .items = {{output.path(), std::make_shared<MemorySource>(body),
                                               draft_hash(arguments, product, inputs)}},
                                    .resources = resources_from(arguments),
                                    .evidence = local_evidence()});
  const std::optional<state::Signed> earlier = order.earlier(0);
  const auto as_before = [&](const Sink& sink) { sink(encoded(*earlier)); };
  if (in_the_way && !(earlier && output.holds(as_before))) output.refuse_if_blocked();

  unlock(arguments, key).sign(order, [&](const state::Signed& made) {
    output.write(encoded(made));
    const std::uint64_t remaining = order.key().remaining();
    report({{"key", name},
            {"index", made.index()},
            {"remaining", remaining},
            {"signature_file", output.path()},
            {"request_id", order.request().id}},
           {"wrote the " + std::string{product.noun} + " " + output.path() + " with index " +
            std::to_string(made.index()) + " of key " + in_quotes(name) + "; " +
            std::to_string(remaining) + " signatures remain"});
  });
  warn_of_risks(order.key());
  return 0;
}

int self_sign(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  formats::CertificateFields fields = fields_from(arguments, kRootDays);
  fields.ca = true;
  const state::Key key = open_store(arguments).key(name);
  return sign_and_write(arguments, key, kCertificate,
                        formats::self_signed_body(key.info().public_key, fields), name + ".crt");
}

int make_request(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  const state::Key key = open_store(arguments).key(name);
  const Bytes body = formats::request_body(key.info().public_key, arguments.required("--subject"),
                                           arguments.all("--extension"));
  return sign_and_write(arguments, key, kRequest, body, name + ".csr");
}

int issue(const Arguments& arguments) {
  const std::string path = arguments.required("REQUEST");
  formats::CertificateFields fields = fields_from(arguments, kIssuedDays);
  fields.ca = arguments.has("--ca");
  const state::Key key = open_store(arguments).key(arguments.required("--key"));
  const Bytes issuer = read_der(arguments.required("--issuer"), "issuer's certificate");
  const Bytes request = read_der(path, "request");

  const formats::RequestSummary summary = formats::examine_request(request);
  if (summary.hash_based_key) {
    formats::verify(formats::Format::x509, *summary.hash_based_key, MemorySource{request});
  }
  if (summary.asks_for_extensions && fields.extensions.empty()) {
    warn("the request asks for extensions, which are not copied; grant them with --extension");
  }
  const Bytes body = formats::issued_body(key.info().public_key, issuer, request, fields);
  note("the request names the subject " + in_quotes(summary.subject));
  return sign_and_write(
      arguments, key, kCertificate, body,
      path == "-" ? path : std::filesystem::path{path}.replace_extension(".crt").string(),
      {issuer, request});
}

std::vector<Option> with_common_options(std::vector<Option> options, const std::string& output) {
  options.insert(options.begin(), {"--key", "NAME", "The key that signs", Takes::one, true});
  options.insert(options.end(),
                 {{"--extension", "NAME=VALUE",
                   "Add or replace an extension, written as for openssl -addext", Takes::many},
                  {"--output",
                   "FILE",
                   "Where to write it (default: " + output + ")",
                   Takes::one,
                   false,
                   {},
                   "-o"},
                  {"--der", "", "Write DER instead of PEM", Takes::nothing},
                  request_id_option(),
                  force_option()});
  return options;
}

std::vector<Option> with_certificate_options(std::vector<Option> options, std::uint64_t days) {
  options.insert(
      options.end(),
      {{"--days", "N", "How long it is valid (default: " + std::to_string(days) + ")"},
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
      {"REQUEST", "", "The certification request, PEM or DER", Takes::one, true},
      {"--issuer", "FILE", "The signing key's own certificate", Takes::one, true},
      {"--subject", "DN", "Replace the subject that the request names"},
      {"--ca", "", "Let the new certificate issue others", Takes::nothing}};
  return {
      {.name = "cert",
       .summary = "Make X.509 certificates and requests",
       .description = "Follows RFC 9802. Each certificate or request spends one index of the key.",
       .options = {},
       .examples = {},
       .run = nullptr},
      {.name = "cert self-sign",
       .summary = "Make a root certificate",
       .description = "Makes a self-signed CA certificate for a key of the store.",
       .options = with_common_options(with_certificate_options({subject}, kRootDays), "NAME.crt"),
       .examples = {"hbsign cert self-sign --key root --subject 'CN=Boot root,O=Example'"},
       .run = self_sign},
      {.name = "cert request",
       .summary = "Make a certification request",
       .description = "Makes a PKCS #10 request for a key of the store, signed by that key.",
       .options = with_common_options({subject}, "NAME.csr"),
       .examples = {"hbsign cert request --key signer --subject 'CN=Release signer,O=Example'"},
       .run = make_request},
      {.name = "cert issue",
       .summary = "Issue a certificate from a request",
       .description =
           "Checks the request's signature, and certifies its subject and its key, which may be "
           "hash-based or classical. Extensions come from the options alone, never from the "
           "request.",
       .options = with_common_options(with_certificate_options(issue_options, kIssuedDays),
                                      "REQUEST with the suffix .crt"),
       .examples = {"hbsign cert issue --key root --issuer root.crt signer.csr "
                    "--extension extendedKeyUsage=codeSigning"},
       .run = issue}};
}

}  // namespace hbsign::app

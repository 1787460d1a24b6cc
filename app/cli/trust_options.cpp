#include "app/cli/trust_options.hpp"

#include "app/cli/input.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

std::optional<formats::Purpose> purpose_from(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.text("--purpose");
  if (!name) return std::nullopt;
  if (name == "any") return formats::Purpose::any;
  return name == "email" ? formats::Purpose::email : formats::Purpose::code_signing;
}

}  // namespace

std::vector<Bytes> read_each(const std::vector<std::string>& paths, const std::string& role,
                             std::vector<Bytes> (*read)(ByteView, const std::string&)) {
  std::vector<Bytes> all;
  for (const std::string& path : paths) {
    const Bytes file = read_file(path, role, formats::max_certificate_size);
    for (Bytes& der : read(file, "the " + role + " " + in_quotes(path)))
      all.push_back(std::move(der));
  }
  return all;
}

std::vector<Option> trust_options() {
  return {{"--ca", "FILE",
           "In place of --pub, for cms and x509: trust these roots, and use any lists beside them",
           Takes::many},
          {"--crl", "FILE", "With --ca: revocation lists, of which every CA then needs one",
           Takes::many},
          {"--at", "DATE", "With --ca: judge dates as of 2030-01-31[T12:00:00Z] (default: now)"},
          {.name = "--purpose",
           .value_name = "PURPOSE",
           .help = "With --ca: what the chain must allow (default: code for cms, any for x509)",
           .choices = {"code", "email", "any"}}};
}

std::optional<formats::Trust> trust_from(const Arguments& arguments, formats::Format format) {
  if (!arguments.has("--ca")) {
    for (const std::string name : {"--crl", "--at", "--purpose"}) {
      if (!arguments.has(name)) continue;
      throw Error{Failure::usage,
                  name + " needs --ca, since --pub trusts a key whatever its certificate says",
                  "give the root's certificate with --ca, in place of --pub"};
    }
    if (arguments.has("--pub")) return std::nullopt;
    throw Error{Failure::usage, "--pub is required",
                "name the signer's key with --pub or, for cms and x509, a root with --ca"};
  }
  if (arguments.has("--pub") || arguments.has("--scheme")) {
    throw Error{Failure::usage, "--ca stands in place of --pub and --scheme",
                "trust either a root or a key"};
  }
  if (format != formats::Format::cms && format != formats::Format::x509) {
    throw Error{Failure::usage, "--ca means nothing to --format " + std::string{name_of(format)},
                "add --format cms or x509, or give the signer's key with --pub"};
  }
  const std::optional<std::string> at = arguments.text("--at");
  formats::Trust trust{
      .certificates = {},
      .lists = read_each(arguments.all("--crl"), "CRL file", formats::read_revocation_lists),
      .at = at ? std::optional{formats::parse_time(*at)} : std::nullopt,
      .purpose = purpose_from(arguments)};
  for (const std::string& path : arguments.all("--ca")) {
    trust.add_keyring(read_file(path, "CA file", formats::max_certificate_size),
                      "the CA file " + in_quotes(path));
  }
  return trust;
}

}  // namespace hbsign::app

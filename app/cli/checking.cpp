#include "app/cli/checking.hpp"

#include "app/cli/input.hpp"
#include "formats/keys/public_key.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

PublicKey key_in(ByteView file, const Arguments& arguments) {
  PublicKey key = formats::read_public_key(file, scheme_from(arguments));
  const std::string params = sign::key_params(key);
  if (sign::is_experimental(key) && !arguments.has("--experimental")) {
    throw Error{Failure::usage, "the key is of the research variant " + params,
                "add --experimental if you mean to use a set that follows no standard"};
  }
  return key;
}

std::optional<formats::Purpose> purpose_from(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.text("--purpose");
  if (!name) return std::nullopt;
  if (name == "any") return formats::Purpose::any;
  return name == "email" ? formats::Purpose::email : formats::Purpose::code_signing;
}

}  // namespace

Option scheme_option(const std::string& help) {
  return {.name = "--scheme",
          .value_name = "SCHEME",
          .help = help,
          .choices = {"lms", "hss", "xmss", "xmssmt"}};
}

std::optional<Scheme> scheme_from(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.text("--scheme");
  return name ? std::optional{formats::scheme_named(*name)} : std::nullopt;
}

PublicKey trusted_key(const Arguments& arguments) {
  return key_in(read_file(arguments.required("--pub"), "public key", max_key_file), arguments);
}

std::vector<TrustedKey> trusted_keys(const Arguments& arguments, formats::Format format) {
  const std::vector<std::string> paths = arguments.all("--pub");
  std::vector<TrustedKey> keys;
  for (const std::string& path : paths) {
    Bytes file = read_file(path, "public key", max_key_file);
    try {
      PublicKey key = key_for(format, key_in(file, arguments));
      keys.push_back({path, std::move(file), std::move(key)});
    } catch (const Error& error) {
      if (paths.size() == 1) throw;
      throw Error{error.failure(), in_quotes(path) + ": " + error.what(), error.hint()};
    }
  }
  return keys;
}

std::optional<formats::Trust> trust_from(const Arguments& arguments, formats::Format format) {
  if (!arguments.has("--ca")) {
    arguments.refuse({"--crl", "--at", "--purpose"},
                     "needs --ca, since --pub trusts a key whatever its certificate says",
                     "give the root's certificate with --ca, in place of --pub");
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

std::string fingerprint_of(const PublicKey& key) {
  return to_hex(sha256(formats::with_hss_prefix(key).bytes));
}

void add_facts(Json& fields, const formats::Facts& facts) {
  for (const auto& [name, fact] : facts)
    fields[name] = std::visit([](const auto& value) { return Json(value); }, fact);
}

}  // namespace hbsign::app

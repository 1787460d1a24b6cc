#include "app/cli/checking.hpp"

#include "app/cli/input.hpp"
#include "formats/public_key.hpp"
#include "formats/scheme.hpp"

namespace hbsign::app {
namespace {

Error not_valid(const std::string& cause) {
  return {Failure::invalid, cause,
          "check that key, file and signature belong together; do not use the file as it is"};
}

Accepted accept_claim(const formats::Claim& claim, const PublicKey& key) {
  const std::optional<PublicKey> signer = formats::convert(key, claim.scheme);
  if (!signer) {
    throw not_valid("the signature is " + formats::title_of(claim.scheme) + ", but the key is " +
                    formats::title_of(key.scheme));
  }
  Accepted accepted = accept(sign::verify(*signer, claim.signature, claim.message), claim.facts);
  if (claim.check_content) claim.check_content(*signer);
  return accepted;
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
  const Bytes file = read_file(arguments.required("--pub"), "public key", max_key_file);
  PublicKey key = formats::read_public_key(file, scheme_from(arguments));
  const std::string params = sign::key_params(key);
  if (sign::is_experimental(key) && !arguments.has("--experimental")) {
    throw Error{Failure::usage, "the key is of the research variant " + params,
                "add --experimental if you mean to use a set that follows no standard"};
  }
  return key;
}

Accepted accept(const sign::Verdict& verdict, formats::Facts facts) {
  if (!verdict.valid || !verdict.facts) throw not_valid(verdict.reason);
  return {*verdict.facts, verdict.chain_steps, std::move(facts)};
}

// Anyone can add a signer to a container, so other signers' failures decide nothing.
Accepted accept_any(const formats::Container& container, const PublicKey& key) {
  for (const formats::Claim& claim : std::span{container.claims}.subspan(1)) {
    try {
      return accept_claim(claim, key);
    } catch (const Error& error) {
      if (error.failure() != Failure::invalid) throw;
    }
  }
  return accept_claim(container.claims.front(), key);
}

void add_facts(Fields& fields, const formats::Facts& facts) {
  for (const auto& [name, fact] : facts) {
    fields.emplace_back(name, std::visit([](const auto& value) { return Value{value}; }, fact));
  }
}

}  // namespace hbsign::app

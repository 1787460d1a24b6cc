// What the commands that read signatures share: the trusted key, and the verdict on a container.
#pragma once

#include "app/cli/command.hpp"
#include "app/cli/report.hpp"
#include "core/sign/verification.hpp"
#include "formats/claim.hpp"

namespace hbsign::app {

Option scheme_option(const std::string& help);
std::optional<Scheme> scheme_from(const Arguments& arguments);

// The key that --pub names. Throws Error if it is unusable, or a research variant that
// --experimental does not allow.
PublicKey trusted_key(const Arguments& arguments);

struct Accepted {
  sign::SignatureFacts signature;
  std::uint32_t chain_steps;
  formats::Facts facts;  // From the signed bytes alone.
};

// These return only if the signature is good. Otherwise they throw Error (invalid).
Accepted accept(const sign::Verdict& verdict, formats::Facts facts);
Accepted accept_any(const formats::Container& container, const PublicKey& key);

void add_facts(Fields& fields, const formats::Facts& facts);

}  // namespace hbsign::app

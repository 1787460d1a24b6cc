// What the commands that read signatures share: the trusted key, and their report.
#pragma once

#include "app/cli/command.hpp"
#include "app/cli/report.hpp"
#include "core/sign/verification.hpp"
#include "formats/verify.hpp"

namespace hbsign::app {

Option scheme_option(const std::string& help);
std::optional<Scheme> scheme_from(const Arguments& arguments);

// The key that --pub names. Throws Error if it is unusable, or a research variant that
// --experimental does not allow.
PublicKey trusted_key(const Arguments& arguments);

struct TrustedKey {
  std::string path;
  Bytes file;
  PublicKey key;  // In the encoding that the format uses.
};

// The same for each --pub. Throws Error too if `format` has no place for one of them.
std::vector<TrustedKey> trusted_keys(const Arguments& arguments, formats::Format format);

void add_facts(Json& fields, const formats::Facts& facts);

}  // namespace hbsign::app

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
PublicKey key_in(ByteView file, const Arguments& arguments);  // The same for a file that is read.

void add_facts(Fields& fields, const formats::Facts& facts);

}  // namespace hbsign::app

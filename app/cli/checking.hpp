// What the commands that read signatures share: the trusted keys or roots, and their report.
#pragma once

#include "app/cli/command.hpp"
#include "app/cli/report.hpp"
#include "core/sign/verification.hpp"
#include "formats/verify.hpp"
#include "formats/x509/trust.hpp"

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

// The roots of --ca, or nothing if --pub is given instead. Throws Error.
std::optional<formats::Trust> trust_from(const Arguments& arguments, formats::Format format);

// All that `read` finds in these files. Throws Error.
std::vector<Bytes> read_each(const std::vector<std::string>& paths, const std::string& role,
                             std::vector<Bytes> (*read)(ByteView, const std::string&));

std::string fingerprint_of(const PublicKey& key);  // Of the form that a store keeps.
void add_facts(Json& fields, const formats::Facts& facts);

}  // namespace hbsign::app

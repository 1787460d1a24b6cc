// The options by which `verify` trusts roots in place of one key.
#pragma once

#include "app/cli/command.hpp"
#include "formats/x509/trust.hpp"

namespace hbsign::app {

std::vector<Option> trust_options();

// Nothing if --pub is given instead. Throws Error.
std::optional<formats::Trust> trust_from(const Arguments& arguments, formats::Format format);

// All that `read` finds in these files. Throws Error.
std::vector<Bytes> read_each(const std::vector<std::string>& paths, const std::string& role,
                             std::vector<Bytes> (*read)(ByteView, const std::string&));

}  // namespace hbsign::app

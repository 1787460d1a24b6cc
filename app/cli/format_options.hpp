// The options that choose a format and shape what it writes. The formats' tables describe them.
#pragma once

#include "app/cli/command.hpp"
#include "formats/envelope.hpp"

namespace hbsign::app {

Option format_option(const std::string& help, std::vector<std::string> choices);
formats::Format format_from(const Arguments& arguments);

// All that `sign` takes, --format first. The functions throw Error.
std::vector<Option> format_options();
formats::FormatOptions format_options_from(const Arguments& arguments);

}  // namespace hbsign::app

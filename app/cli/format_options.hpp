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

// The one of those that has this name, such as "--prehash", for another command.
Option format_option_named(const std::string& name);

// With the --output-format that the name of the output promises.
Arguments with_output_format(Arguments arguments);

}  // namespace hbsign::app

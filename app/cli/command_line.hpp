// From argv to a command and its arguments.
#pragma once

#include <optional>

#include "app/cli/command.hpp"

namespace hbsign::app {

struct Invocation {
  Command command;
  Arguments arguments;
};

// Each with its meaning, for --help and the manual page.
std::vector<std::pair<int, const char*>> exit_codes();

// Returns nothing after answering --help or --version. Throws Error for bad usage.
std::optional<Invocation> parse_command_line(const std::vector<std::string>& words,
                                             std::string (*version)());

}  // namespace hbsign::app

// The project file that --config names: TOML, with a section of options for each command.
#pragma once

#include "app/cli/command.hpp"

namespace hbsign::app {

// What the file sets for `command`. Throws Error for a fault in any section.
Arguments read_project_file(const std::string& path, const Command& command);

}  // namespace hbsign::app

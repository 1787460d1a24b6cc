// Questions to the person at the terminal, if there is one.
#pragma once

#include <optional>
#include <string>

#include "core/support/secret.hpp"

namespace hbsign::app {

enum class Echo { on, off };

// One line without its end, or nothing without a terminal. Throws Error at Ctrl-C.
std::optional<Secret> ask(const std::string& question, Echo echo);

}  // namespace hbsign::app

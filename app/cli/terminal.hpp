// Questions to the person at the terminal, if there is one.
#pragma once

#include <optional>
#include <string>

#include "core/support/secret.hpp"

namespace hbsign::app {

enum class Echo { on, off };

// One line without its end, or nothing without a terminal. Throws Error at Ctrl-C.
std::optional<Secret> ask(const std::string& question, Echo echo);

// Whether the answer was yes, or nothing without a terminal.
std::optional<bool> ask_yes_or_no(const std::string& question);

}  // namespace hbsign::app

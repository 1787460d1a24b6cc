// The options that say which log is meant, and which part of it.
#pragma once

#include "app/cli/command.hpp"
#include "state/library.hpp"

namespace hbsign::app {

Bytes head_from(const Arguments& arguments);  // --head. Throws Error if it is missing or malformed.

Option since_option();
Option until_option();
state::Period period_from(const Arguments& arguments);

}  // namespace hbsign::app

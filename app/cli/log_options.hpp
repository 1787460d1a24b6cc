// The options that say which log is meant, and which part of it.
#pragma once

#include "app/cli/command.hpp"
#include "state/library.hpp"

namespace hbsign::app {

Bytes head_from(const Arguments& arguments);  // --head. Throws Error if it is missing or malformed.

inline const Option since_option{"--since", "DATE",
                                 "From this day or moment on: 2030-01-31 or 2030-01-31T12:00:00Z"};
inline const Option until_option{"--until", "DATE", "Up to the end of this day or second, in UTC"};
state::Period period_from(const Arguments& arguments);

}  // namespace hbsign::app

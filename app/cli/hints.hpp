// The library's reasons, in the words of the command line.
#pragma once

#include "core/support/error.hpp"

namespace hbsign::app {

std::string cause_for(const Error& error);

// The whole remedy for `error`. Use this, and not Error::hint(), wherever one is shown.
std::string hint_for(const Error& error);

}  // namespace hbsign::app

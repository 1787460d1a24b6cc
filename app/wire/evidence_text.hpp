// What a log entry's evidence says, for people.
#pragma once

#include "core/support/json.hpp"

namespace hbsign::app {

std::string describe_by(const Json& by);
std::string describe_image(const Json& evidence);  // Its version and counter, each after a comma.

}  // namespace hbsign::app

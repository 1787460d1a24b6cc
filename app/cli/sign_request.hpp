// The options that say what is signed, as the command line takes them. app/wire has their table.
#pragma once

#include "app/cli/command.hpp"
#include "app/wire/request_json.hpp"

namespace hbsign::app {

Option option_of(const RequestOption& row);
Option request_option(const std::string& name);  // Such as "prehash", for another command.

// The items are those that FILE names, with no content yet. Throws Error.
state::Request request_from(const Arguments& arguments);

}  // namespace hbsign::app

// --threads, --device, the progress bar and Ctrl-C, as the signer takes them.
#pragma once

#include "app/cli/command.hpp"
#include "core/sign/resources.hpp"

namespace hbsign::app {

sign::Resources resources_from(const Arguments& arguments);

}  // namespace hbsign::app

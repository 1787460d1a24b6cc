// --threads, --device, the progress bar and Ctrl-C, as the signer takes them.
#pragma once

#include "app/cli/command.hpp"
#include "core/sign/resources.hpp"

namespace hbsign::app {

sign::Resources resources_from(const Arguments& arguments);

// On a terminal, how many of several files are signed.
void show_batch_progress(std::size_t done, std::size_t total);

std::string time_text(double seconds, int decimals);  // In the unit that suits it.

}  // namespace hbsign::app

// A request for approval as people read it: what its files share once, and then a line for each.
#pragma once

#include <nlohmann/json.hpp>

#include "core/support/json.hpp"

namespace hbsign::app {

// `files` are the service's lines for one request. Under --json it prints those.
void report_request(const std::vector<Json>& files);

}  // namespace hbsign::app

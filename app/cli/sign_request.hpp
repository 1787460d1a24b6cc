// The options of `sign` and `cert`, as a request to the library.
#pragma once

#include "app/cli/command.hpp"
#include "state/library.hpp"

namespace hbsign::app {

inline constexpr unsigned max_tune = 63;

Option request_id_option();
Option dry_run_option();
std::vector<Option> tuning_options();

// Empty unless --request-id was given. Throws Error.
std::string request_id_from(const Arguments& arguments);

// Request::evidence for a signature that is made here: the user and the host.
std::string local_evidence();

// All but the items and the resources. Throws Error for options that do not fit together.
state::Request request_from(const Arguments& arguments);

}  // namespace hbsign::app

// How fast this machine is, from about a tenth of a second of the real work on made-up seeds.
#pragma once

#include "core/sign/parameters.hpp"
#include "core/sign/resources.hpp"

namespace hbsign::sign {

// The time to build one whole tree.
double seconds_per_tree(const hbs_params& params, const Resources& resources);

// For a counter that lies in the last block of the message hash, with its padding.
double trials_per_second(const hbs_params& params, const Resources& resources);

}  // namespace hbsign::sign

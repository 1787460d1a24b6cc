// Back ends for the verifier's table (hbs/backend.h) on a host. They keep nothing between calls, so
// any number of verifiers and threads may share one. They decline hashes that no standard set has.
#pragma once

#include "core/kernels/kernel.hpp"
#include "hbs/backend.h"

namespace hbsign::kernels {

// Hashes one stream at a time as fast as libcrypto, and leaves chains to the verifier's own code.
// This is the one for checking a signature that a kernel has made: it shares no chain with it.
const hbs_backend* hashing_backend();

// The same, with the chains across the lanes of `kernel`, which must outlive the result.
hbs_backend backend_for(const Kernel& kernel);

// That of best_kernel(), whose Error it may throw.
const hbs_backend* host_backend();

}  // namespace hbsign::kernels

// A card that failed during its work. A caller may do the same work again on the CPU.
#pragma once

#include "core/support/error.hpp"

namespace hbsign::kernels {

struct GpuFailure : Error {
  using Error::Error;
};

}  // namespace hbsign::kernels

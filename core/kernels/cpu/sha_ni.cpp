// Four interleaved SHA-256 hashes on the x86 SHA extensions.
#include "core/kernels/sha_ni/instructions.hpp"

#include "core/kernels/lanes/routines_for.hpp"

namespace hbsign::kernels {

constinit const Routines sha_ni_routines = routines_for<Sha256Instructions<ShaNi>>();

}  // namespace hbsign::kernels

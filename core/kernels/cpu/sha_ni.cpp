// Four interleaved SHA-256 hashes on the x86 SHA extensions.
#include "core/kernels/sha_ni/instructions.hpp"

#include "core/kernels/lanes/engine_for.hpp"

namespace hbsign::kernels {

constinit const Engine sha_ni_engine = engine_for<Sha256Instructions<ShaNi>>();

}  // namespace hbsign::kernels

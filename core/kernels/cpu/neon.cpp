// 4 lanes of SHA-256, and 2 of SHA-512 or Keccak, on any AArch64 CPU.
#include "core/kernels/lanes/routines_for.hpp"

namespace hbsign::kernels {

constinit const RoutineSet neon_routines = routine_set_for<16>();

}  // namespace hbsign::kernels

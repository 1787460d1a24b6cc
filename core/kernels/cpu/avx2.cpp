// 8 lanes of SHA-256, and 4 of SHA-512 or Keccak.
#include "core/kernels/lanes/routines_for.hpp"

namespace hbsign::kernels {

constinit const RoutineSet avx2_routines = routine_set_for<32>();

}  // namespace hbsign::kernels

// One lane of plain integers, for any CPU.
#include "core/kernels/lanes/routines_for.hpp"

namespace hbsign::kernels {

constinit const RoutineSet portable_routines = routine_set_for<0>();

}  // namespace hbsign::kernels

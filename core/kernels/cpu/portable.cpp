// One lane of plain integers, for any CPU.
#include "core/kernels/lanes/engine_for.hpp"

namespace hbsign::kernels {

constinit const Engines portable_engines = engines_for<0>();

}  // namespace hbsign::kernels

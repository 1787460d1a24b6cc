// 4 lanes of SHA-256, and 2 of SHA-512 or Keccak, on any AArch64 CPU.
#include "core/kernels/lanes/engine_for.hpp"

namespace hbsign::kernels {

constinit const Engines neon_engines = engines_for<16>();

}  // namespace hbsign::kernels

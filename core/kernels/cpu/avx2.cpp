// 8 lanes of SHA-256, and 4 of SHA-512 or Keccak.
#include "core/kernels/lanes/engine_for.hpp"

namespace hbsign::kernels {

constinit const Engines avx2_engines = engines_for<32>();

}  // namespace hbsign::kernels

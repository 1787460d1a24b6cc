// 16 lanes of SHA-256, and 8 of SHA-512 or Keccak, with rotations and three-input logic.
#include "core/kernels/lanes/engine_for.hpp"

namespace hbsign::kernels {

constinit const Engines avx512_engines = engines_for<64>();

}  // namespace hbsign::kernels

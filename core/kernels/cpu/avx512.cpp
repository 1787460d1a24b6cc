// 16 lanes of SHA-256, and 8 of SHA-512 or Keccak, with rotations and three-input logic.
#include "core/kernels/lanes/routines_for.hpp"

namespace hbsign::kernels {

constinit const Avx512Routines avx512_routines{routine_set_for<64>(),
                                               interleaved_routine_set_for<64, 2>()};

}  // namespace hbsign::kernels

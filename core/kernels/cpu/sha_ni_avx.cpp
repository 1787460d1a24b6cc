// The x86 SHA extensions beside AVX, whose three operands save the copies that would starve them.
//
// Only 128-bit registers appear. The SHA instructions have no VEX form, and a switch between them
// and 256-bit instructions costs an AMD core hundreds of cycles.
#include "core/kernels/sha_ni/leaves.hpp"
#include "core/kernels/sha_ni/search.hpp"
#include "core/kernels/sha_ni/streams.hpp"

namespace hbsign::kernels {

constinit const ShaNiLoops sha_ni_avx_routines{sha_ni::leaves, sha_ni::search_run,
                                               sha_ni::absorb_streams};

}  // namespace hbsign::kernels

#include "core/kernels/kernel.hpp"
#include "core/support/error.hpp"

namespace hbsign::kernels {

std::span<const Kernel* const> cuda_kernels() {
  throw Error{Failure::usage, "this hbsign has no CUDA module", "use --device cpu"};
}

}  // namespace hbsign::kernels

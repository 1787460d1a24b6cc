#include "core/sign/resources.hpp"

#include "core/kernels/kernel.hpp"
#include "core/sign/parameters.hpp"
#include "core/support/error.hpp"
#include "hbs/hash.h"

namespace hbsign::sign {

const kernels::Kernel& cpu_kernel(const Resources& resources) {
  return resources.kernel ? *resources.kernel : kernels::best_kernel();
}

void check_device(const Resources& resources, const ParameterSet& parameters) {
  static_cast<void>(cpu_kernel(resources));  // Throws if $HBSIGN_KERNEL names none.
  if (resources.device == Device::cpu) return;
  if (parameters.at(0).hash != &hbs_sha256 || parameters.experimental()) {
    throw Error{Failure::usage, "a GPU does not support " + parameters.name(),
                "use --device cpu; a GPU takes only the standard SHA-256 sets"};
  }
  static_cast<void>(kernels::cuda_kernels());  // Throws unless every GPU works.
}

}  // namespace hbsign::sign

#pragma once

#include <vector>

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

template <class Derived>
std::vector<const Kernel*> pointers_to(const std::vector<Derived>& kernels) {
  std::vector<const Kernel*> pointers;
  pointers.reserve(kernels.size());
  for (const Kernel& kernel : kernels) pointers.push_back(&kernel);
  return pointers;
}

}  // namespace hbsign::kernels

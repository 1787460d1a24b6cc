// What long work may use, and how it is watched and stopped.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace hbsign::kernels {
class Kernel;
}

namespace hbsign::sign {

enum class Device { cpu, cuda };

struct Resources {
  unsigned threads = 1;
  Device device = Device::cpu;

  // Both may be null. Long work calls them on the calling thread, about ten times a second.
  std::function<void(std::string_view task, std::uint64_t done, std::uint64_t total)> progress;
  std::function<bool()> stop_requested;  // A search then returns; other work throws `interrupted`.

  const kernels::Kernel* kernel = nullptr;  // For work on the CPU. Null means the fastest.
};

const kernels::Kernel& cpu_kernel(const Resources& resources);

// Throws Error if the device cannot serve this work, so that no index is spent on finding out.
class ParameterSet;
void check_device(const Resources& resources, const ParameterSet& parameters);

}  // namespace hbsign::sign

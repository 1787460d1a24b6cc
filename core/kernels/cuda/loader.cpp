// Finds and loads the CUDA module, only when asked: hbsign itself links nothing of CUDA.
#include <cstdlib>
#include <filesystem>

#include "core/kernels/cuda/gpu_kernel.hpp"
#include "core/kernels/pointers_to.hpp"
#include "core/support/error.hpp"
#include "core/support/shared_library.hpp"

namespace hbsign::kernels {
namespace {

constexpr const char* module_hint =
    "use --device cpu; or build the CUDA module by configuring with -DHBSIGN_NVCC=/path/to/nvcc";

Error no_module(const std::string& cause) { return {Failure::usage, cause, module_hint}; }

// The module sees secret seeds, so no search path is consulted: it is named, or it is ours.
std::filesystem::path module_path() {
  namespace fs = std::filesystem;
  const char* named = std::getenv("HBSIGN_CUDA_MODULE");
  if (named != nullptr && *named != '\0') return fs::absolute(named);
  std::error_code error;
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  for (const char* place : {"hbsign-cuda.so", "../lib/hbsign/hbsign-cuda.so"}) {
    if (!folder.empty() && fs::exists(folder / place, error)) return folder / place;
  }
  throw no_module("no GPU can be used: the CUDA module hbsign-cuda.so is not installed");
}

}  // namespace

std::vector<cuda::GpuKernel> cuda::load_module(const std::string& path) {
  const auto* module =
      static_cast<const Module*>(SharedLibrary{path.c_str(), module_hint}.symbol(module_symbol));
  if (module->version != module_version) {
    throw no_module(in_quotes(path) + " is not the CUDA module of this version of hbsign");
  }
  int count = 0;
  const char* failure = module->count_devices(&count);
  if (failure != nullptr || count <= 0) {
    throw Error{
        Failure::usage,
        std::string{"no GPU can be used: "} + (failure != nullptr ? failure : "none is visible"),
        "use --device cpu; or check the NVIDIA driver with nvidia-smi, and CUDA_VISIBLE_DEVICES"};
  }
  std::vector<GpuKernel> kernels;
  kernels.reserve(static_cast<std::size_t>(count));
  for (int device = 0; device < count; ++device) kernels.emplace_back(*module, device).probe();
  return kernels;
}

std::span<const Kernel* const> cuda_kernels() {
  static const std::vector<cuda::GpuKernel> kernels = cuda::load_module(module_path());
  static const std::vector<const Kernel*> pointers = pointers_to(kernels);
  return pointers;
}

}  // namespace hbsign::kernels

// One GPU as a kernel. It is trusted to be fast, not to be right: the CPU rechecks it.
#pragma once

#include <string>
#include <vector>

#include "core/kernels/cuda/module.hpp"
#include "core/kernels/kernel.hpp"

namespace hbsign::kernels::cuda {

class GpuKernel final : public Kernel {
 public:
  GpuKernel(const Module& module, int device);

  std::string_view name() const override { return name_; }
  bool leaves(const TreeView& tree, std::uint32_t first,
              std::span<std::uint8_t> out) const override;
  std::optional<Trial> search(const SearchInput& job, CounterRange range) const override;

  // Throws Error unless the card runs the module, and gets a little public work right.
  void probe() const;

  // Too little work to be worth the trip.
  bool parents(const TreeView&, unsigned, std::uint32_t, ByteView,
               std::span<std::uint8_t>) const override {
    return false;
  }
  bool chains(const TreeView&, std::uint32_t, ByteView, std::span<std::uint8_t>) const override {
    return false;
  }

 private:
  void check(const char* failure) const;
  void recheck(bool agrees) const;

  const Module* module_;
  int device_;
  std::string name_;
};

// A kernel for each GPU that the module at `path` sees, each probed. The module stays loaded.
// Throws Error.
std::vector<GpuKernel> load_module(const std::string& path);

}  // namespace hbsign::kernels::cuda

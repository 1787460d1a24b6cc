// The front of every CPU kernel: checks the arguments, calls a routine, and wipes the stack.
#pragma once

#include "core/kernels/routines.hpp"

namespace hbsign::kernels {

inline constexpr std::size_t most_chains = 265;  // Of LMOTS_SHA256_N32_W1.

class CpuKernel final : public Kernel {
 public:
  CpuKernel(std::string_view name, const RoutineSet& routines) : name_{name}, routines_{routines} {}

  std::string_view name() const override { return name_; }
  bool leaves(const TreeView& tree, std::uint32_t first,
              std::span<std::uint8_t> out) const override;
  bool parents(const TreeView& tree, unsigned height, std::uint32_t first, ByteView children,
               std::span<std::uint8_t> out) const override;
  bool chains(const TreeView& tree, std::uint32_t leaf, ByteView digits,
              std::span<std::uint8_t> out) const override;
  bool finish_chains(const TreeView& tree, std::uint32_t leaf, ByteView digits,
                     std::span<std::uint8_t> values) const override;
  std::optional<Trial> search(const SearchInput& job, CounterRange range) const override;

  Permutation permutation() const { return routines_.permute; }

 private:
  const Routines& routines(Hash hash) const;

  std::string_view name_;
  RoutineSet routines_;
};

// Of the kernels that this CPU can run.
Permutation fastest_permutation();

// Null if this CPU has none.
AbsorbStreams stream_absorber();

}  // namespace hbsign::kernels

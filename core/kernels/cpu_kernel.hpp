// The front of every CPU kernel: checks the arguments, calls an engine, and wipes the stack.
#pragma once

#include "core/kernels/engine.hpp"

namespace hbsign::kernels {

inline constexpr std::size_t most_chains = 265;  // Of LMOTS_SHA256_N32_W1.

class CpuKernel final : public Kernel {
 public:
  CpuKernel(std::string_view name, const Engines& engines) : name_{name}, engines_{engines} {}

  std::string_view name() const override { return name_; }
  bool leaves(const Tree& tree, std::uint32_t first, std::span<std::uint8_t> out) const override;
  bool parents(const Tree& tree, unsigned height, std::uint32_t first, ByteView children,
               std::span<std::uint8_t> out) const override;
  bool chains(const Tree& tree, std::uint32_t leaf, ByteView digits,
              std::span<std::uint8_t> out) const override;
  bool finish_chains(const Tree& tree, std::uint32_t leaf, ByteView digits,
                     std::span<std::uint8_t> values) const override;
  std::optional<Trial> search(const SearchJob& job, CounterRange range) const override;

  Permutation permutation() const { return engines_.permute; }

 private:
  const Engine& engine(Hash hash) const;

  std::string_view name_;
  Engines engines_;
};

// Of the kernels that this CPU can run.
Permutation fastest_permutation();

// Null if this CPU has none.
AbsorbStreams stream_absorber();

}  // namespace hbsign::kernels

// The checks behind the contracts of kernel.hpp. Each throws std::invalid_argument.
#pragma once

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

void require(bool condition, const char* complaint);

// Whether an RFC or SP 800-208 has such a set. Kernels decline other trees.
bool is_standard(const OtsParams& ots);
bool is_standard(const TreeView& tree);

enum class Seeds : std::uint8_t { public_only, both };

// Checks a call that writes `out_size` bytes of nodes from `first` in the row at `height`, and
// returns how many nodes those are.
unsigned checked_row(const TreeView& tree, Seeds seeds, unsigned height, std::uint32_t first,
                     std::size_t out_size);

void check_chains(const TreeView& tree, Seeds seeds, std::uint32_t leaf, ByteView digits,
                  std::size_t values_size);

void check_range(CounterRange range);

}  // namespace hbsign::kernels

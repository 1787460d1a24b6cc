// The RFCs' definitions, one libcrypto hash at a time. Shares no code with the kernels.
#pragma once

#include <string>
#include <vector>

#include "core/kernels/kernel.hpp"

namespace hbsign::test {

// Arbitrary bytes that depend only on the arguments.
Bytes pattern(std::size_t size, unsigned seed);

Bytes reference_hash(kernels::Hash hash, ByteView message, unsigned n);

// The digits of a digest, followed by those of its checksum.
Bytes reference_digits(const kernels::OtsParams& ots, ByteView digest);

Bytes reference_chains(const kernels::TreeView& tree, std::uint32_t leaf, ByteView digits);
Bytes reference_leaf(const kernels::TreeView& tree, std::uint32_t leaf);
Bytes reference_parent(const kernels::TreeView& tree, unsigned height, std::uint32_t index,
                       ByteView children);

// The best of the messages `before` || counter || `after`.
kernels::Trial reference_search(const kernels::OtsParams& ots, ByteView before, ByteView after,
                                kernels::CounterRange range);

// A tree of height 25 for each standard hash, n and digit width of both schemes.
std::vector<kernels::TreeView> standard_trees();

std::string describe(const kernels::TreeView& tree);

}  // namespace hbsign::test

// One hash at a time, in whole blocks: libcrypto's SHA-2, and our Keccak, since libcrypto does not
// show a sponge's state. States are laid out as in HashState.
#pragma once

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

inline constexpr std::size_t largest_state = 200;

std::size_t state_size(Hash hash);

void start_state(Hash hash, std::uint8_t* state);

// `blocks` is a whole number of them.
void absorb_blocks(Hash hash, std::uint8_t* state, ByteView blocks);

// Pads `last`, which starts on a block boundary and ends a message of `total` bytes.
void append_padding(Hash hash, Bytes& last, std::uint64_t total);

}  // namespace hbsign::kernels

// One hash at a time, in whole blocks: libcrypto's SHA-2, and our Keccak, since libcrypto does not
// show a sponge's state. A state in bytes is laid out as in HashState.
#pragma once

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

std::size_t state_size(Hash hash);

void start_state(Hash hash, std::uint8_t* state);

// In each, `blocks` is a whole number of them.
void absorb_sha2(std::uint32_t* words, ByteView blocks);
void absorb_sha2(std::uint64_t* words, ByteView blocks);
void absorb_keccak(std::uint64_t* words, std::size_t rate, ByteView blocks);
void absorb_blocks(Hash hash, std::uint8_t* state, ByteView blocks);

// Pads `last`, which starts on a block boundary and ends a message of `total` bytes.
void append_padding(Hash hash, Bytes& last, std::uint64_t total);

}  // namespace hbsign::kernels

// Long hashes, interleaved.
#pragma once

#include "core/kernels/routines.hpp"
#include "core/kernels/sha_ni/compression.hpp"

namespace hbsign::kernels::sha_ni {
namespace {

template <unsigned Count>
[[gnu::noinline]] void absorb(const BlockStream* streams, std::size_t size) {
  State states[Count];
  HBSIGN_UNROLL
  for (unsigned s = 0; s < Count; ++s) states[s] = State::read(streams[s].state);
  for (std::size_t at = 0; at < size; at += block_size) {
    Compression next[Count];
    HBSIGN_UNROLL
    for (unsigned s = 0; s < Count; ++s) {
      next[s].working = states[s];
      HBSIGN_UNROLL
      for (unsigned q = 0; q < 4; ++q) next[s].w[q] = read_quad(streams[s].blocks + at, q);
    }
    interleave(next);
    HBSIGN_UNROLL
    for (unsigned s = 0; s < Count; ++s) states[s] = states[s] + next[s].working;
  }
  HBSIGN_UNROLL
  for (unsigned s = 0; s < Count; ++s) states[s].write(streams[s].state);
}

inline void absorb_streams(const BlockStream* streams, std::size_t count, std::size_t size) {
  if (count == 2) return absorb<2>(streams, size);
  if (count == 3) return absorb<3>(streams, size);
  absorb<4>(streams, size);
}

}  // namespace
}  // namespace hbsign::kernels::sha_ni

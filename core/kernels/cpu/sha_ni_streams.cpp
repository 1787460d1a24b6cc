// Long SHA-256 hashes, interleaved on the x86 SHA extensions.
#include "core/kernels/cpu/sha_ni.hpp"
#include "core/kernels/engine.hpp"
#include "core/kernels/lanes/words.hpp"

namespace hbsign::kernels {
namespace {

using Scalar = Sha256Lanes<0>;

HBSIGN_INLINE Quad read_quad(const std::uint8_t* bytes) {
  const __m128i big_endian = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
  return Quad(
      _mm_shuffle_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)), big_endian));
}

template <unsigned Count>
void interleave(const BlockStream* streams, std::size_t size) {
  Quad state[Count][2] = {};
  for (unsigned s = 0; s < Count; ++s) {
    for (unsigned i = 0; i < 8; ++i) {
      state[s][i / 4][i % 4] = Words<Scalar>::read(streams[s].state + ShaNi::layout[i / 4][i % 4] *
                                                                          sizeof(std::uint32_t));
    }
  }
  for (std::size_t at = 0; at < size; at += 64) {
    Quad v[Count][2], w[Count][4];
    HBSIGN_UNROLL
    for (unsigned s = 0; s < Count; ++s) v[s][0] = state[s][0], v[s][1] = state[s][1];
    HBSIGN_UNROLL
    for (std::size_t q = 0; q < 16; ++q) {
      HBSIGN_UNROLL
      for (unsigned s = 0; s < Count; ++s) {
        Quad* m = w[s];
        m[q % 4] =
            q < 4 ? read_quad(streams[s].blocks + at + 16 * q)
                  : ShaNi::next_words(m[q % 4], m[(q + 1) % 4], m[(q + 2) % 4], m[(q + 3) % 4]);
        ShaNi::four_rounds(v[s][0], v[s][1],
                           m[q % 4] + Sha256Lanes<16>::load(Scalar::constants.round + 4 * q));
      }
    }
    HBSIGN_UNROLL
    for (unsigned s = 0; s < Count; ++s) state[s][0] += v[s][0], state[s][1] += v[s][1];
  }
  for (unsigned s = 0; s < Count; ++s) {
    for (unsigned i = 0; i < 8; ++i) {
      Words<Scalar>::write(streams[s].state + ShaNi::layout[i / 4][i % 4] * sizeof(std::uint32_t),
                           state[s][i / 4][i % 4]);
    }
  }
}

void absorb(const BlockStream* streams, std::size_t count, std::size_t size) {
  if (count == 2) return interleave<2>(streams, size);
  if (count == 3) return interleave<3>(streams, size);
  interleave<4>(streams, size);
}

}  // namespace

constinit const StreamEngine sha_ni_stream_engine{absorb};

}  // namespace hbsign::kernels

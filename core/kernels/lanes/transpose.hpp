// Between hash values one after another, as memory holds them, and one hash value in each lane.
//
// Take eight vectors as one list of words. Putting those at even places before those at odd ones
// moves the lowest bit of each word's place to the top. So three such passes take the word at
// 8 * lane + i to lanes * i + lane, and three passes of the inverse take it back.
#pragma once

#include <utility>

#include "core/kernels/lanes/vector.hpp"

namespace hbsign::kernels {
namespace {

// `lane` runs from 0 to the number of lanes, less one. With a single lane there is nothing to do.
template <class V, std::size_t... lane>
HBSIGN_INLINE void rows_to_lanes(V* list, std::index_sequence<lane...> /*lanes*/) {
  if constexpr (sizeof...(lane) > 1) {
    HBSIGN_UNROLL
    for (unsigned pass = 0; pass < 3; ++pass) {
      const V old[8] = {list[0], list[1], list[2], list[3], list[4], list[5], list[6], list[7]};
      HBSIGN_UNROLL
      for (unsigned i = 0; i < 4; ++i) {
        list[i] = __builtin_shufflevector(old[2 * i], old[2 * i + 1], (2 * lane)...);
        list[4 + i] = __builtin_shufflevector(old[2 * i], old[2 * i + 1], (2 * lane + 1)...);
      }
    }
  }
}

template <class V, std::size_t... lane>
HBSIGN_INLINE void lanes_to_rows(V* list, std::index_sequence<lane...> /*lanes*/) {
  if constexpr (constexpr std::size_t lanes = sizeof...(lane); lanes > 1) {
    HBSIGN_UNROLL
    for (unsigned pass = 0; pass < 3; ++pass) {
      const V old[8] = {list[0], list[1], list[2], list[3], list[4], list[5], list[6], list[7]};
      HBSIGN_UNROLL
      for (unsigned i = 0; i < 4; ++i) {
        const V even = old[i], odd = old[4 + i];
        list[2 * i] = __builtin_shufflevector(even, odd, (lane % 2 * lanes + lane / 2)...);
        list[2 * i + 1] =
            __builtin_shufflevector(even, odd, (lane % 2 * lanes + (lanes + lane) / 2)...);
      }
    }
  }
}

}  // namespace
}  // namespace hbsign::kernels

// Several vectors that act as one wider one. Their instructions are independent, so each stream
// runs while the others wait: on a core whose vector instructions take two cycles, one stream of
// SHA-2 leaves about a third of the units idle.
#pragma once

#include "core/kernels/lanes/sha2_functions.hpp"
#include "core/kernels/lanes/transpose.hpp"

namespace hbsign::kernels {
namespace {

// For an operator whose right side gives each stream `operand`.
// NOLINTBEGIN(bugprone-macro-parentheses): it defines functions, which take none.
#define HBSIGN_IN_EACH_STREAM(op, Right, operand)                               \
  HBSIGN_INLINE Interleaved& operator op##=(Right right) {                      \
    HBSIGN_UNROLL                                                               \
    for (unsigned s = 0; s < Streams; ++s) stream[s] op## = (operand);          \
    return *this;                                                               \
  }                                                                             \
  friend HBSIGN_INLINE Interleaved operator op(Interleaved left, Right right) { \
    return left op## = right;                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

template <class Word, std::size_t Size, unsigned Streams>
struct Interleaved {
  using Vector = typename VectorOf<Word, Size>::type;
  Vector stream[Streams];

  Interleaved() = default;

  // Implicit, since a word beside a vector also stands for itself in every lane.
  HBSIGN_INLINE Interleaved(Word word) {
    HBSIGN_UNROLL
    for (Vector& one : stream) one = Vector{} + word;
  }

  HBSIGN_IN_EACH_STREAM(+, Interleaved, right.stream[s])
  HBSIGN_IN_EACH_STREAM(-, Interleaved, right.stream[s])
  HBSIGN_IN_EACH_STREAM(&, Interleaved, right.stream[s])
  HBSIGN_IN_EACH_STREAM(|, Interleaved, right.stream[s])
  HBSIGN_IN_EACH_STREAM(^, Interleaved, right.stream[s])
  HBSIGN_IN_EACH_STREAM(<<, unsigned, right)
  HBSIGN_IN_EACH_STREAM(>>, unsigned, right)
};

#undef HBSIGN_IN_EACH_STREAM

template <class Word, std::size_t Size, unsigned Streams>
HBSIGN_INLINE auto majority(Interleaved<Word, Size, Streams> a, Interleaved<Word, Size, Streams> b,
                            Interleaved<Word, Size, Streams> c) {
  HBSIGN_UNROLL
  for (unsigned s = 0; s < Streams; ++s)
    c.stream[s] = majority(a.stream[s], b.stream[s], c.stream[s]);
  return c;
}

// As in transpose.hpp. The rows of each stream follow those of the one before.
template <class Word, std::size_t Size, unsigned Streams, std::size_t... lane>
HBSIGN_INLINE void lanes_to_rows(Interleaved<Word, Size, Streams>* list,
                                 std::index_sequence<lane...> /*lanes*/) {
  typename VectorOf<Word, Size>::type rows[Streams][8];
  for (unsigned s = 0; s < Streams; ++s) {
    for (unsigned i = 0; i < 8; ++i) rows[s][i] = list[i].stream[s];
    lanes_to_rows(rows[s], std::make_index_sequence<sizeof...(lane) / Streams>{});
  }
  std::memcpy(list, rows, sizeof rows);
}

}  // namespace
}  // namespace hbsign::kernels

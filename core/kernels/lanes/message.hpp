// The two ways in which the schemes hash: a short layout again and again, or a long list once.
#pragma once

#include "core/kernels/lanes/words.hpp"

namespace hbsign::kernels {
namespace {

// A message of fixed length, padded once, in which few fields change from one hash to the next.
// It starts as zeros. Fill it, say with vary() which bytes will change, then put() and digest().
template <class F>
class Message {
 public:
  using V = typename F::V;

  // At most four hash values long, like the input of XMSS's H.
  [[gnu::noinline]] explicit Message(unsigned size)
      : data_blocks_{(size + block_size - 1) / block_size} {
    for (unsigned i = 0; i < F::state_words; ++i) start_[i] = F::all(F::initial(i));
    has_padding_block_ = Words<F>::pad(words_, size, size) > data_blocks_;
    if (has_padding_block_) {
      typename F::Word block[F::block_words];
      for (unsigned i = 0; i < F::block_words; ++i) {
        std::memcpy(&block[i], &words_[data_blocks_ * F::block_words + i], F::word_size);
      }
      F::expand(padding_block_, block);
    }
  }

  HBSIGN_INLINE void put(unsigned offset, const Value<F>& value, unsigned n) {
    Words<F>::put_value(words_, offset, value, n);
  }
  HBSIGN_INLINE void put_number(unsigned offset, unsigned width, V number) {
    Words<F>::put_number(words_, offset, width, number);
  }
  void put_bytes(unsigned offset, const std::uint8_t* bytes, unsigned n) {
    Words<F>::put_bytes(words_, offset, bytes, n);
  }

  // Until the next call, only bytes `from` to `end` - 1 change. Whole blocks before them are
  // absorbed here and for good, which is how the first block of XMSS's PRF is cached.
  [[gnu::noinline]] void vary(unsigned from, unsigned end) {
    for (; absorbed_ < from / block_size; ++absorbed_) {
      F::compress(start_, start_, block(absorbed_), known_[absorbed_]);
    }
    const unsigned first = from / F::word_size, last = (end - 1) / F::word_size;
    for (unsigned b = absorbed_; b < data_blocks_; ++b) {
      const unsigned base = b * F::block_words;
      F::prepare(known_[b], start_, block(b), first > base ? first - base : 0,
                 smaller(last - base, F::block_words - 1));
    }
  }

  // Words past the first n bytes of `out` hold more of the digest.
  HBSIGN_INLINE void digest(Value<F>& out) const {
    V wide[F::state_words];
    V* state = F::state_words == 8 ? out.word : wide;
    F::compress(state, start_, block(absorbed_), known_[absorbed_]);
    for (unsigned b = absorbed_ + 1; b < data_blocks_; ++b) {
      F::compress(state, state, block(b), known_[b]);
    }
    if (has_padding_block_) F::template compress_fixed<1>(state, padding_block_);
    if (state == wide) std::memcpy(out.word, wide, sizeof out.word);
  }

 private:
  static constexpr unsigned block_size = F::block_words * F::word_size;

  const V* block(unsigned b) const { return words_ + b * F::block_words; }

  V words_[3 * F::block_words] = {};
  V start_[F::state_words];
  typename F::Shortcuts known_[2];
  typename F::Word padding_block_[F::expanded_words];
  unsigned data_blocks_;
  unsigned absorbed_ = 0;
  bool has_padding_block_;
};

// A header and then any number of hash values, hashed as they come.
template <class F>
class Stream {
 public:
  using V = typename F::V;

  // The caller fills the first `header_size` bytes of words(), which are less than a block.
  explicit Stream(unsigned header_size) : used_{header_size}, total_{header_size} {
    for (unsigned i = 0; i < F::state_words; ++i) state_[i] = F::all(F::initial(i));
  }

  V* words() { return words_; }

  void append(const Value<F>& value, unsigned n) {
    Words<F>::put_value(words_, used_, value, n);
    used_ += n;
    total_ += n;
    if (used_ < block_size) return;
    F::compress(state_, state_, words_, nothing_known_);
    used_ -= block_size;
    for (unsigned i = 0; i < F::block_words; ++i) {
      words_[i] = words_[F::block_words + i];
      words_[F::block_words + i] = V{};
    }
  }

  void finish(Value<F>& out) {
    const unsigned blocks = Words<F>::pad(words_, used_, total_);
    for (unsigned b = 0; b < blocks; ++b) {
      F::compress(state_, state_, words_ + b * F::block_words, nothing_known_);
    }
    std::memcpy(out.word, state_, sizeof out.word);
  }

 private:
  static constexpr unsigned block_size = F::block_words * F::word_size;

  V words_[2 * F::block_words] = {};
  V state_[F::state_words];
  typename F::Shortcuts nothing_known_;
  unsigned used_;
  unsigned total_;
};

}  // namespace
}  // namespace hbsign::kernels

// Byte strings held as the words of a hash family F, with another string in each lane.
#pragma once

#include <bit>

#include "core/kernels/lanes/transpose.hpp"

namespace hbsign::kernels {
namespace {

// A hash value of n bytes. Eight words hold the longest in every family.
template <class F>
struct Value {
  typename F::V word[8];
};

template <class F>
struct Words {
  using Word = typename F::Word;
  using V = typename F::V;
  static constexpr unsigned size = F::word_size;

  // Moves the bytes of a word towards the end or the start of the string, by less than a word.
  template <class T>
  static HBSIGN_INLINE T later(T word, unsigned bytes) {
    return F::big_endian ? word >> (8 * bytes) : word << (8 * bytes);
  }
  template <class T>
  static HBSIGN_INLINE T earlier(T word, unsigned bytes) {
    return F::big_endian ? word << (8 * bytes) : word >> (8 * bytes);
  }

  // How far the byte at `offset` of a string is from the low end of its word, in bits.
  static HBSIGN_INLINE unsigned shift_of(unsigned offset) {
    return 8 * (F::big_endian ? size - 1 - offset % size : offset % size);
  }

  static HBSIGN_INLINE Word read(const std::uint8_t* bytes) {
    Word word;
    std::memcpy(&word, bytes, size);
    return in_memory_order(word);
  }

  static HBSIGN_INLINE void write(std::uint8_t* bytes, Word word) {
    word = in_memory_order(word);
    std::memcpy(bytes, &word, size);
  }

  // For a word, or for one in each lane.
  template <class T>
  static HBSIGN_INLINE T in_memory_order(T word) {
    if constexpr (F::big_endian == (std::endian::native == std::endian::big)) {
      return word;
    } else if constexpr (sizeof(T) == size) {
      return static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * size));
    } else {
      HBSIGN_UNROLL
      for (unsigned bits = 8; bits < 8 * size; bits *= 2) {
        const Word low_fields = ~Word{0} / ((Word{1} << bits) + 1);
        word = (word & low_fields) << bits | (word >> bits & low_fields);
      }
      return word;
    }
  }

  // Overwrites `width` bytes with each lane's `number`, most significant first.
  static HBSIGN_INLINE void put_number(V* words, unsigned offset, unsigned width, V number) {
    if (F::big_endian && offset % size + width <= size) {
      const unsigned shift = shift_of(offset + width - 1);
      const Word mask = ~Word{0} >> (8 * (size - width)) << shift;
      words[offset / size] = (words[offset / size] & ~mask) | (number << shift & mask);
      return;
    }
    for (unsigned at = offset + width; at-- != offset; number >>= 8) {
      const Word mask = Word{0xff} << shift_of(at);
      words[at / size] = (words[at / size] & ~mask) | (number << shift_of(at) & mask);
    }
  }

  // Overwrites `n` bytes, a whole number of words, at any offset.
  static HBSIGN_INLINE void put_value(V* words, unsigned offset, const Value<F>& value,
                                      unsigned n) {
    V* out = words + offset / size;
    const unsigned skew = offset % size;
    if (skew == 0) {
      for (unsigned i = 0; i < n / size; ++i) out[i] = value.word[i];
      return;
    }
    const Word after_skew = later(~Word{0}, skew);
    V carry = out[0] & ~after_skew;
    for (unsigned i = 0; i < n / size; ++i) {
      out[i] = carry | later(value.word[i], skew);
      carry = earlier(value.word[i], size - skew);
    }
    out[n / size] = carry | (out[n / size] & after_skew);
  }

  // The same `n` bytes in every lane.
  [[gnu::noinline]] static void put_bytes(V* words, unsigned offset, const std::uint8_t* bytes,
                                          unsigned n) {
    Value<F> value;
    for (unsigned i = 0; i < n / size; ++i) value.word[i] = F::all(read(bytes + i * size));
    put_value(words, offset, value, n);
  }

  // Pads a message of `total` bytes whose last `used` are in `words`, followed by zeros.
  // Returns how many blocks those now fill.
  static unsigned pad(V* words, unsigned used, unsigned total) {
    constexpr unsigned block_size = F::block_words * size;
    const unsigned blocks = (used + F::least_padding + block_size - 1) / block_size;
    words[used / size] |= Word{F::first_padding_byte} << shift_of(used);
    words[blocks * F::block_words - 1] |= F::last_padding_word(total);
    return blocks;
  }

  // Fills the first `count` lanes, each from the n bytes at place(lane), and zeroes the others.
  template <class Place>
  static void gather(Value<F>& value, unsigned n, unsigned count, Place place) {
    Word rows[F::lanes][8] = {};
    for (unsigned lane = 0; lane < count; ++lane) copy_value(rows[lane], place(lane), n);
    std::memcpy(value.word, rows, sizeof rows);
    rows_to_lanes(value.word, std::make_index_sequence<F::lanes>{});
    HBSIGN_UNROLL
    for (V& words : value.word) words = in_memory_order(words);
  }

  template <class Place>
  static void scatter(Value<F> value, unsigned n, unsigned count, Place place) {
    HBSIGN_UNROLL
    for (V& words : value.word) words = in_memory_order(words);
    lanes_to_rows(value.word, std::make_index_sequence<F::lanes>{});
    Word rows[F::lanes][8];
    std::memcpy(rows, value.word, sizeof rows);
    for (unsigned lane = 0; lane < count; ++lane) copy_value(place(lane), rows[lane], n);
  }

 private:
  // With its size a constant, each copy is a move or two instead of a call.
  static HBSIGN_INLINE void copy_value(void* to, const void* from, unsigned n) {
    if (n == 24) {
      std::memcpy(to, from, 24);
    } else if (n == 32) {
      std::memcpy(to, from, 32);
    } else {
      std::memcpy(to, from, 8 * size);
    }
  }
};

}  // namespace
}  // namespace hbsign::kernels

#include "core/kernels/blocks.hpp"

// Only the calls that OpenSSL 3 deprecates can start from a chaining value, or give one back.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>

#include "core/kernels/cpu_kernel.hpp"
#include "core/kernels/lanes/keccak.hpp"
#include "core/kernels/lanes/sha2.hpp"
#include "core/kernels/lanes/words.hpp"
#include "core/kernels/midstate.hpp"
#include "core/kernels/with_family.hpp"

namespace hbsign::kernels {
namespace {

template <class Context, class Word, class Update>
void absorb_with(Update update, Word* words, ByteView blocks) {
  Context context{};
  std::copy_n(words, 8, context.h);
  update(&context, blocks.data(), blocks.size());
  std::copy_n(context.h, 8, words);
}

}  // namespace

std::size_t block_size(Hash hash) {
  return with_family(hash, []<class F>(F) { return F::block_words * F::word_size; });
}

std::size_t state_size(Hash hash) {
  return with_family(hash, []<class F>(F) { return F::state_words * F::word_size; });
}

void start_state(Hash hash, std::uint8_t* state) {
  with_family(hash, [&]<class F>(F) {
    for (unsigned i = 0; i < F::state_words; ++i) {
      Words<F>::write(state + i * F::word_size, F::initial(i));
    }
  });
}

void absorb_sha2(std::uint32_t* words, ByteView blocks) {
  absorb_with<SHA256_CTX>(SHA256_Update, words, blocks);
}

void absorb_sha2(std::uint64_t* words, ByteView blocks) {
  absorb_with<SHA512_CTX>(SHA512_Update, words, blocks);
}

void absorb_keccak(std::uint64_t* words, std::size_t rate, ByteView blocks) {
  const Permutation permute = fastest_permutation();
  for (; !blocks.empty(); blocks = blocks.subspan(rate)) {
    for (std::size_t i = 0; i < rate / 8; ++i)
      words[i] ^= Words<Shake256Lanes<0>>::read(&blocks[8 * i]);
    permute(words);
  }
}

void absorb_blocks(Hash hash, std::uint8_t* state, ByteView blocks) {
  with_family(hash, [&]<class F>(F) {
    typename F::Word words[F::state_words];
    for (unsigned i = 0; i < F::state_words; ++i)
      words[i] = Words<F>::read(state + i * F::word_size);
    if constexpr (F::state_words == 8) {
      absorb_sha2(words, blocks);
    } else {
      absorb_keccak(words, block_size(hash), blocks);
    }
    for (unsigned i = 0; i < F::state_words; ++i)
      Words<F>::write(state + i * F::word_size, words[i]);
  });
}

void append_padding(Hash hash, Bytes& last, std::uint64_t total) {
  with_family(hash, [&]<class F>(F) {
    const std::size_t block = block_size(hash), used = last.size();
    last.resize((used + F::least_padding + block - 1) / block * block);
    last[used] = F::first_padding_byte;
    if (F::big_endian) {
      Words<Sha512Lanes<0>>::write(&last[last.size() - 8], 8 * total);
    } else {
      last.back() |= 0x80;
    }
  });
}

}  // namespace hbsign::kernels

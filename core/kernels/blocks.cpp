#include "core/kernels/blocks.hpp"

// Only the calls that OpenSSL 3 deprecates can start from a chaining value, or give one back.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "core/kernels/cpu_kernel.hpp"
#include "core/kernels/lanes/keccak.hpp"
#include "core/kernels/lanes/sha2.hpp"
#include "core/kernels/lanes/words.hpp"
#include "core/kernels/midstate.hpp"
#include "core/kernels/with_family.hpp"

namespace hbsign::kernels {
namespace {

// Runs `work` while `state` is held in `words`.
template <class F, class Word, class Work>
void as_words(std::uint8_t* state, Word* words, Work work) {
  for (unsigned i = 0; i < F::state_words; ++i) words[i] = Words<F>::read(state + i * F::word_size);
  work();
  for (unsigned i = 0; i < F::state_words; ++i) Words<F>::write(state + i * F::word_size, words[i]);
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

void absorb_blocks(Hash hash, std::uint8_t* state, ByteView blocks) {
  if (hash == Hash::sha256) {
    SHA256_CTX context{};
    as_words<Sha256Lanes<0>>(state, context.h,
                             [&] { SHA256_Update(&context, blocks.data(), blocks.size()); });
  } else if (hash == Hash::sha512) {
    SHA512_CTX context{};
    as_words<Sha512Lanes<0>>(state, context.h,
                             [&] { SHA512_Update(&context, blocks.data(), blocks.size()); });
  } else {
    using Sponge = Shake256Lanes<0>;  // SHAKE128 differs only in its rate.
    const std::size_t rate = block_size(hash);
    const Permutation permute = fastest_permutation();
    std::uint64_t words[Sponge::state_words];
    as_words<Sponge>(state, words, [&] {
      for (std::size_t at = 0; at < blocks.size(); at += rate) {
        for (std::size_t i = 0; i < rate / 8; ++i)
          words[i] ^= Words<Sponge>::read(&blocks[at + 8 * i]);
        permute(words);
      }
    });
  }
}

void append_padding(Hash hash, Bytes& last, std::uint64_t total) {
  with_family(hash, [&]<class F>(F) {
    const std::size_t block = block_size(hash), used = last.size();
    last.resize((used + F::least_padding + block - 1) / block * block);
    last[used] = F::first_padding_byte;
    std::uint8_t* end = &last[last.size() - 8];
    if (F::big_endian) {
      Words<Sha512Lanes<0>>::write(end, 8 * total);
    } else {
      last.back() |= 0x80;
    }
  });
}

}  // namespace hbsign::kernels

// Leaves on a GPU, one for each thread. `N` is n in words.
#pragma once

#include "core/kernels/cuda/module.hpp"
#include "core/kernels/cuda/sha256.cuh"
#include "core/kernels/lanes/winternitz.hpp"

namespace hbsign::kernels::cuda {
namespace {

// H(I || u32str(number) || u16str(tag) || values), whose values lie half a word out of step.
class LmsHasher {
 public:
  __device__ LmsHasher(const Word* identifier, Word number, Word tag) : carry_{tag << 16} {
    for (unsigned i = 0; i < 4; ++i) hasher_.add(identifier[i]);
    hasher_.add(number);
  }

  __device__ void add(Word word) {
    hasher_.add(carry_ | word >> 16);
    carry_ = word << 16;
  }

  __device__ void finish(Word* digest) { hasher_.finish(digest, carry_, 2); }

 private:
  Hasher hasher_;
  Word carry_;
};

// RFC 8554, Section 4.3, Algorithm 1, step 4. These are 97 % of the work at W4.
template <unsigned N>
HBSIGN_INLINE void lms_step(Word* value, const Word* identifier, Word q, Word i, Word j) {
  Word block[16] = {};
  copy<4>(block, identifier);
  block[4] = q;
  block[5] = i << 16 | j << 8 | value[0] >> 24;
  HBSIGN_UNROLL
  for (unsigned k = 1; k < N; ++k) block[5 + k] = value[k - 1] << 8 | value[k] >> 24;
  block[5 + N] = value[N - 1] << 8 | 0x80;
  block[15] = 8 * (23 + 4 * N);
  start(value);
  compress(value, block);
}

template <unsigned N>
__device__ __forceinline__ void lms_leaf(const LeafTask& task, const Word* secret_seed, Word q,
                                         Word* leaf) {
  const Winternitz winternitz{4 * N, task.digit_bits};
  Word identifier[4];
  HBSIGN_UNROLL
  for (unsigned k = 0; k < 4; ++k) identifier[k] = task.public_seed[k];
  LmsHasher key{identifier, q, 0x8080};  // D_PBLC
  for (Word i = 0; i < winternitz.chains; ++i) {
    Word value[8];
    copy<N>(value, secret_seed);
    // Appendix A derives the start with the layout of a step numbered 0xff, here the one before 0.
    for (Word step = 0; step <= winternitz.last_digit; ++step) {
      lms_step<N>(value, identifier, q, i, (step - 1) & 0xff);
    }
    HBSIGN_UNROLL
    for (unsigned k = 0; k < N; ++k) key.add(value[k]);
  }
  key.finish(leaf);
  LmsHasher node{identifier, (1U << task.height) + q, 0x8282};  // D_LEAF
  for (unsigned k = 0; k < N; ++k) node.add(leaf[k]);
  node.finish(leaf);
}

// The keyed hashes of RFC 8391, Section 5.1 for one leaf, as in ../lanes/xmss.hpp.
template <unsigned N>
class XmssHashes {
 public:
  __device__ XmssHashes(const LeafTask& task, const Word* secret_seed, Word leaf)
      : prf_{keyed(3, task.public_seed)}, keygen_{keyed(4, secret_seed)} {
    keygen_.add(task.public_seed, N);
    copy<3>(address_, task.address);
    address_[4] = leaf;
  }

  // PRF_keygen of SP 800-208, Section 6.2.
  __device__ void derive(Word* value, Word chain) {
    move_to(0, chain, 0);
    at_address(keygen_, 0, value);
  }

  // Algorithm 2.
  __device__ void step(Word* value, Word chain, Word j) {
    move_to(0, chain, j);
    masked_hash(nullptr, value);
  }

  // Algorithm 7 in the L-tree; the parent replaces `right`.
  __device__ void join(const Word* left, Word* right, Word child_height, Word index) {
    move_to(1, child_height, index);
    masked_hash(left, right);
  }

 private:
  __device__ static Hasher keyed(Word function, const Word* key) {
    Hasher hasher;
    for (unsigned i = 1; i < (N == 6 ? 1 : N); ++i) hasher.add(0);
    hasher.add(function);
    hasher.add(key, N);
    return hasher;
  }

  __device__ void move_to(Word type, Word word5, Word word6) {
    address_[3] = type;
    address_[5] = word5;
    address_[6] = word6;
  }

  __device__ __noinline__ void at_address(Hasher prefix, Word key_and_mask, Word* out) const {
    prefix.add(address_, 7);
    prefix.add(key_and_mask);
    prefix.finish(out);
  }

  // H of `left` and `value`, or F of `value` alone.
  __device__ __noinline__ void masked_hash(const Word* left, Word* value) const {
    const Word count = left == nullptr ? 1 : 2;
    Word random[8];
    at_address(prf_, 0, random);
    Hasher hasher = keyed(count - 1, random);
    for (Word slot = 1; slot <= count; ++slot) {
      at_address(prf_, slot, random);
      for (unsigned k = 0; k < N; ++k) hasher.add((slot == count ? value : left)[k] ^ random[k]);
    }
    hasher.finish(value);
  }

  Hasher prf_, keygen_;
  Word address_[7] = {};
};

template <unsigned N>
__device__ void xmss_leaf(const LeafTask& task, const Word* secret_seed, Word index, Word* node) {
  constexpr Winternitz winternitz{4 * N, 4};
  constexpr Word last = winternitz.chains - 1;
  XmssHashes<N> hashes{task, secret_seed, index};
  Word waiting[7][8];  // At each height, a left child whose sibling is not ready.
  for (Word chain = 0; chain <= last; ++chain) {
    hashes.derive(node, chain);
    for (Word j = 0; j < winternitz.last_digit; ++j) hashes.step(node, chain, j);
    // Algorithm 8. Only the last node of a row is lifted without a sibling.
    unsigned height = 0;
    for (; chain >> height != 0; ++height) {
      if ((chain >> height & 1) != 0) {
        hashes.join(waiting[height], node, height, chain >> (height + 1));
      } else if (chain != last) {
        break;
      }
    }
    if (chain != last) copy<8>(waiting[height], node);
  }
}

// The seed and the leaves are in memory order.
template <bool IsXmss, unsigned N>
__global__ void leaf_kernel(LeafTask task, const Word* secret_seed, Word* out) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread >= task.count) return;
  Word seed[N], leaf[8];
  HBSIGN_UNROLL
  for (unsigned k = 0; k < N; ++k) seed[k] = swap_bytes(secret_seed[k]);
  if constexpr (IsXmss) {
    xmss_leaf<N>(task, seed, task.first + thread, leaf);
  } else {
    lms_leaf<N>(task, seed, task.first + thread, leaf);
  }
  for (unsigned k = 0; k < N; ++k) out[std::size_t{thread} * N + k] = swap_bytes(leaf[k]);
}

}  // namespace
}  // namespace hbsign::kernels::cuda

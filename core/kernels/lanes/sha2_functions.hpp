// The constants and the round of SHA-256 and SHA-512 (FIPS 180-4), for integers or vectors.
#pragma once

#include "core/kernels/lanes/vector.hpp"

namespace hbsign::kernels {
namespace {

template <class Word>
struct Sha2Constants {
  Word round[80];   // Sections 4.2.2 and 4.2.3.
  Word initial[8];  // Sections 5.3.3 and 5.3.5.
};

// Both hashes take the fractions of the same roots of primes: SHA-256's are the top halves.
template <class Word>
HBSIGN_INLINE constexpr Sha2Constants<Word> sha2_constants() {
  constexpr Sha2Constants<std::uint64_t> wide{
      {0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
       0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
       0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
       0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
       0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
       0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
       0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
       0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
       0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
       0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
       0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
       0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
       0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
       0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
       0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
       0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
       0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
       0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
       0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
       0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817},
      {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
       0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179}};
  constexpr unsigned dropped = 64 - 8 * sizeof(Word);
  Sha2Constants<Word> cut{};
  for (unsigned t = 0; t < 80; ++t) cut.round[t] = static_cast<Word>(wide.round[t] >> dropped);
  for (unsigned i = 0; i < 8; ++i) cut.initial[i] = static_cast<Word>(wide.initial[i] >> dropped);
  return cut;
}

template <class V>
HBSIGN_INLINE V majority(V a, V b, V c) {
#if defined(__AVX512F__)
  if constexpr (sizeof(V) == 64) {  // One instruction, where GCC finds two.
    asm("vpternlogd $0xe8, %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
    return c;
  }
#endif
  return b ^ ((a ^ b) & (c ^ b));
}

struct PlainAddition {
  template <class V>
  static HBSIGN_INLINE V add(V a, V b) {
    return a + b;
  }
};

// Sections 4.1.2 and 4.1.3. Each distance is given for SHA-256, then for SHA-512.
template <class Word, class V, class Addition = PlainAddition>
struct Sha2Functions : Addition {
  using Addition::add;
  static constexpr bool narrow = sizeof(Word) == 4;

  static HBSIGN_INLINE V rotr(V x, unsigned sha256, unsigned sha512) {
    return rotate_right<Word>(x, narrow ? sha256 : sha512);
  }
  static HBSIGN_INLINE V sum0(V x) { return rotr(x, 2, 28) ^ rotr(x, 13, 34) ^ rotr(x, 22, 39); }
  static HBSIGN_INLINE V sum1(V x) { return rotr(x, 6, 14) ^ rotr(x, 11, 18) ^ rotr(x, 25, 41); }
  static HBSIGN_INLINE V sigma0(V x) {
    return rotr(x, 7, 1) ^ rotr(x, 18, 8) ^ (x >> (narrow ? 3 : 7));
  }
  static HBSIGN_INLINE V sigma1(V x) {
    return rotr(x, 17, 19) ^ rotr(x, 19, 61) ^ (x >> (narrow ? 10 : 6));
  }

  // W[t] of Section 6.2.2, step 1, from a window in which W[i] is w[i % 16].
  static HBSIGN_INLINE V next_word(const V* w, unsigned t) {
    return add(add(add(w[t % 16], sigma0(w[(t + 1) % 16])), w[(t + 9) % 16]),
               sigma1(w[(t + 14) % 16]));
  }

  // Step 3, given K[t] + W[t]. The working variables stay where they are and their names move:
  // `a` is v[0] in round 0, v[7] in round 1, and v[0] again in round 8.
  static HBSIGN_INLINE void round(V* v, unsigned t, V k_plus_w) {
    const V a = v[(0 - t) % 8], b = v[(1 - t) % 8], c = v[(2 - t) % 8];
    const V e = v[(4 - t) % 8], f = v[(5 - t) % 8], g = v[(6 - t) % 8];
    V& d = v[(3 - t) % 8];
    V& h = v[(7 - t) % 8];
    const V choice = g ^ (e & (f ^ g));
    // Summed in the order in which the terms become ready.
    const V t1 = add(add(add(h, k_plus_w), choice), sum1(e));
    d = add(d, t1);
    h = add(t1, add(majority(a, b, c), sum0(a)));
  }
};

}  // namespace
}  // namespace hbsign::kernels

/* SHA-512 (FIPS 180-4). */
#include "../src/bytes.h"
#include "hbs/hash.h"

#if HBS_WITH_SHA512

#define SHA512_BLOCK 128

const uint64_t hbs_sha512_iv[8] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                   0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                   0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

const uint64_t hbs_sha512_k[80] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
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
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};

HBS_INLINE uint64_t rotr64(uint64_t x, unsigned bits) { return x >> bits | x << (64 - bits); }

/* Section 6.4.2, keeping only the last 16 words of the schedule. */
/*@ requires \valid(state + (0 .. 7)) && \initialized(state + (0 .. 7));
    requires readable(block, 128);
    assigns state[0 .. 7] \from state[0 .. 7], block[0 .. 127];
    ensures \initialized(state + (0 .. 7)); */
HBS_INLINE void sha512_compress(uint64_t state[8], const uint8_t* block) {
  uint64_t w[16];
  uint64_t a = state[0], b = state[1], c = state[2], d = state[3];
  uint64_t e = state[4], f = state[5], g = state[6], h = state[7];
  for (size_t t = 0; t < 80; t++) {
    if (t < 16) {
      w[t] = (uint64_t)load_be32(block + 8 * t) << 32 | load_be32(block + 8 * t + 4);
    } else {
      const uint64_t x = w[(t - 15) % 16], y = w[(t - 2) % 16];
      w[t % 16] += (rotr64(x, 1) ^ rotr64(x, 8) ^ x >> 7) + w[(t - 7) % 16] +
                   (rotr64(y, 19) ^ rotr64(y, 61) ^ y >> 6);
    }
    const uint64_t t1 = h + (rotr64(e, 14) ^ rotr64(e, 18) ^ rotr64(e, 41)) + (g ^ (e & (f ^ g))) +
                        hbs_sha512_k[t] + w[t % 16];
    const uint64_t t2 = (rotr64(a, 28) ^ rotr64(a, 34) ^ rotr64(a, 39)) + (b ^ ((a ^ b) & (b ^ c)));
    h = g, g = f, f = e, e = d + t1;
    d = c, c = b, b = a, a = t1 + t2;
  }
  state[0] += a, state[1] += b, state[2] += c, state[3] += d;
  state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

/*@ requires \valid(state + (0 .. 7)) && \initialized(state + (0 .. 7));
    requires readable(blocks, 128 * count);
    requires \separated(blocks + (0 .. 128 * count - 1), state + (0 .. 7));
    assigns state[0 .. 7];
    ensures \initialized(state + (0 .. 7)); */
void hbs_sha512_blocks(uint64_t state[8], const uint8_t* blocks, size_t count) {
  /*@ loop invariant readable(blocks, 128 * count) && \initialized(state + (0 .. 7));
      loop invariant \separated(blocks + (0 .. 128 * count - 1), state + (0 .. 7));
      loop assigns count, blocks, state[0 .. 7];
      loop variant count; */
  for (; count != 0; count--, blocks += SHA512_BLOCK) sha512_compress(state, blocks);
}

/*@ predicate sha512_is_open(hbs_sha512_state* sha) =
      \valid(sha) && \initialized(sha->h + (0 .. 7)) && \initialized(&sha->size) &&
      written(&sha->block[0], sha->size % 128); */

/*@ ensures sha512_is_open(&state->sha512); */
static void sha512_init(hbs_hash_state* state) {
  memcpy(state->sha512.h, hbs_sha512_iv, sizeof hbs_sha512_iv);
  state->sha512.size = 0;
}

/*@ requires \valid(state) && sha512_is_open(&state->sha512);
    requires readable(data, size) && \separated(data + (0 .. size - 1), &state->sha512);
    requires state->sha512.size + size <= UINT64_MAX;
    assigns state->sha512;
    ensures sha512_is_open(&state->sha512); */
static void sha512_update(hbs_hash_state* state, const uint8_t* data, size_t size) {
  hbs_sha512_state* sha = &state->sha512;
  /*@ loop invariant readable(data, size) && \separated(data + (0 .. size - 1), sha);
      loop invariant sha512_is_open(sha) && sha->size + size <= UINT64_MAX;
      loop assigns data, size, *sha;
      loop variant size; */
  while (size != 0) {
    const size_t used = (size_t)(sha->size % SHA512_BLOCK);
    const size_t part = size < SHA512_BLOCK - used ? size : SHA512_BLOCK - used;
    memcpy(sha->block + used, data, part);
    if (used + part == SHA512_BLOCK) hbs_sha512_blocks(sha->h, sha->block, 1);
    sha->size += part;
    data += part;
    size -= part;
  }
}

static void store_be64(uint8_t* p, uint64_t value) {
  store_be32(p, (uint32_t)(value >> 32));
  store_be32(p + 4, (uint32_t)value);
}

/* Section 5.1.2: a 1 bit, zeros, and the length in bits. */
/*@ requires sha512_is_open(&state->sha512) && size == 64 && writable(digest, size);
    ensures readable(digest, size); */
static void sha512_finish(hbs_hash_state* state, uint8_t* digest, size_t size) {
  hbs_sha512_state* sha = &state->sha512;
  const size_t used = (size_t)(sha->size % SHA512_BLOCK);
  memset(sha->block + used, 0, SHA512_BLOCK - used);
  sha->block[used] = 0x80;
  if (used >= SHA512_BLOCK - 16) {
    hbs_sha512_blocks(sha->h, sha->block, 1);
    memset(sha->block, 0, SHA512_BLOCK);
  }
  store_be64(sha->block + SHA512_BLOCK - 16, sha->size >> 61);
  store_be64(sha->block + SHA512_BLOCK - 8, sha->size << 3);
  hbs_sha512_blocks(sha->h, sha->block, 1);

  for (size_t i = 0; i < 8; i++) store_be64(sha->block + 8 * i, sha->h[i]);
  memcpy(digest, sha->block, size);
}

const hbs_hash hbs_sha512 = {sha512_init, sha512_update, sha512_finish, SHA512_BLOCK};

#endif

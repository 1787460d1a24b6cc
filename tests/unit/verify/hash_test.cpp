#include <openssl/evp.h>

#include <memory>

#include "core/support/bytes.hpp"
#include "hbs/hash.h"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

Bytes reference_digest(const EVP_MD* md, ByteView input, std::size_t size) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context{EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free};
  Bytes digest(64);
  EVP_DigestInit_ex(context.get(), md, nullptr);
  EVP_DigestUpdate(context.get(), input.data(), input.size());
  if ((EVP_MD_get_flags(md) & EVP_MD_FLAG_XOF) != 0) {
    EVP_DigestFinalXOF(context.get(), digest.data(), size);
  } else {
    EVP_DigestFinal_ex(context.get(), digest.data(), nullptr);
  }
  digest.resize(size);
  return digest;
}

TEST_CASE("each hash agrees with libcrypto at every length, from a copied midstate", "[hash]") {
  struct Pair {
    const hbs_hash* ours;
    const EVP_MD* theirs;
    std::size_t size;
  };
  for (const auto& [ours, theirs, size] :
       {Pair{&hbs_sha256, EVP_sha256(), 32}, Pair{&hbs_sha256, EVP_sha256(), 24},
        Pair{&hbs_sha512, EVP_sha512(), 64}, Pair{&hbs_shake128, EVP_shake128(), 32},
        Pair{&hbs_shake256, EVP_shake256(), 64}}) {
    CHECK(ours->block_size == static_cast<std::size_t>(EVP_MD_get_block_size(theirs)));
    Bytes input;
    while (input.size() <= 4 * ours->block_size) {
      const std::size_t split = input.size() / 3;
      hbs_hash_state midstate;
      ours->init(&midstate);
      ours->update(&midstate, input.data(), split);
      hbs_hash_state state = midstate;
      ours->update(&state, input.data() + split, input.size() - split);
      Bytes digest(size);
      ours->finish(&state, digest.data(), size);
      CAPTURE(EVP_MD_get0_name(theirs), input.size());
      CHECK(digest == reference_digest(theirs, input, size));
      input.push_back(static_cast<std::uint8_t>(input.size() * 37 + 11));
    }
  }
}

TEST_CASE("SHA-256 counts lengths beyond 2^32 bytes", "[hash]") {
  hbs_hash_state state;
  hbs_sha256.init(&state);
  state.sha256.size = 0x0123'4567'8900;  // As if that many bytes had left the initial value.
  Bytes padding{0x80};
  padding.resize(56);
  append_big_endian(padding, 8 * state.sha256.size, 8);
  hbs_sha256_state expected = state.sha256;
  hbs_sha256_blocks(expected.h, padding.data(), 1);

  Bytes digest(4);
  hbs_sha256.finish(&state, digest.data(), digest.size());
  CHECK(read_big_endian(digest) == expected.h[0]);
}

}  // namespace
}  // namespace hbsign::test

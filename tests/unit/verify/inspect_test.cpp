#include "tests/unit/support/catch.hpp"
#include "tests/unit/verify/lms_model.hpp"

namespace hbsign::test {
namespace {

hbs_signature_info parsed(const hbs_key& key, const Bytes& signature) {
  hbs_signature_info info;
  REQUIRE(hbs_signature_parse(&key, signature.data(), signature.size(), nullptr, &info) ==
          HBS_READY);
  return info;
}

TEST_CASE("an HSS signature shows its levels and index, with or without its key", "[inspect]") {
  const SignedMessage hss = model_hss({{10, 4, 700}, {5, 1, 3}, {15, 2, 20000}}, {});
  for (const hbs_key& key : {hss.key(), hbs_key{HBS_HSS, nullptr, 0}}) {
    const hbs_signature_info info = parsed(key, hss.signature);
    CHECK(info.levels == 3);
    CHECK(info.params[0].height == 10);
    CHECK(info.params[1].digit_bits == 1);
    CHECK(info.leaves[2] == 20000);
    CHECK(info.index == (700U * 32 + 3) * 32768 + 20000);
  }
}

TEST_CASE("an index of more than 64 bits saturates instead of wrapping", "[inspect]") {
  const auto index_under = [](std::uint32_t top) {
    const SignedMessage hss = model_hss({{25, 1, top}, {25, 1, 0}, {25, 1, 5}}, {});
    return parsed(hss.key(), hss.signature).index;
  };
  CHECK(index_under(1U << 13) == (std::uint64_t{1} << 63) + 5);
  CHECK(index_under(1U << 14) == UINT64_MAX);
}

TEST_CASE("an XMSS^MT index is put together again from its layers", "[inspect]") {
  for (const SignedMessage& good : own_valid_vectors()) {
    if (good.scheme != HBS_XMSS && good.scheme != HBS_XMSSMT) continue;
    const hbs_signature_info info = parsed(good.key(), good.signature);
    CHECK(info.levels == info.params[0].layers);
    CHECK(info.index ==
          read_big_endian(ByteView{good.signature}.first(hbs_index_size(info.params))));
  }
}

TEST_CASE("without a key, a damaged or XMSS signature is refused", "[inspect]") {
  hbs_signature_info info;
  for (const SignedMessage& good : one_of_each_scheme()) {
    const hbs_key none{good.scheme, nullptr, 0};
    for (const std::size_t size : {std::size_t{0}, std::size_t{4}, good.signature.size() - 1}) {
      const Bytes cut = to_bytes(ByteView{good.signature}.first(size));
      CHECK(hbs_signature_parse(&none, cut.data(), size, nullptr, &info) ==
            (good.scheme <= HBS_HSS ? HBS_MALFORMED : HBS_BAD_KEY));
    }
  }
}

TEST_CASE("chain steps are those of the level that signs the message", "[inspect]") {
  const Bytes message = to_bytes(bytes_of("firmware"));
  for (const unsigned w : {1U, 2U, 4U, 8U}) {
    const ModelTree bottom{5, w, 17};
    const SignedMessage hss = model_hss({{5, 2, 1}, bottom}, message);
    hbs_verifier verifier;
    hss.init(verifier);
    hbs_verify_update(&verifier, message.data(), message.size());
    REQUIRE(hbs_verify_check(&verifier).status == HBS_VALID);
    hbs_signature_info info;
    REQUIRE(hbs_verify_describe(&verifier, &info) == HBS_READY);
    CHECK(info.chain_steps == model_chain_steps(bottom, message));
  }
}

TEST_CASE("a key shows its top level, seed and root", "[inspect]") {
  const SignedMessage hss = model_hss({{20, 2, 0}, {5, 1, 0}}, {});
  const hbs_key key = hss.key();
  hbs_key_info info;
  REQUIRE(hbs_key_parse(&key, nullptr, &info) == HBS_READY);
  CHECK(info.levels == 2);
  CHECK(info.params.height == 20);
  CHECK(info.seed == &hss.public_key[12]);
  CHECK(info.root == &hss.public_key[28]);
}

}  // namespace
}  // namespace hbsign::test

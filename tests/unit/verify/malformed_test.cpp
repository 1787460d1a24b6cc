// Buffers here are of exactly their size, so that ASan sees any read beyond them.
#include "tests/unit/support/catch.hpp"
#include "tests/unit/verify/lms_model.hpp"

namespace hbsign::test {
namespace {

Bytes first_bytes(const Bytes& bytes, std::size_t size) {
  return to_bytes(ByteView{bytes}.first(size));
}

TEST_CASE("every truncation of a signature, and one extra byte, is malformed", "[verify]") {
  for (const SignedMessage& good : one_of_each_scheme()) {
    SignedMessage changed = good;
    std::size_t malformed = 0;
    for (std::size_t size = 0; size < good.signature.size(); size++) {
      changed.signature = first_bytes(good.signature, size);
      malformed += changed.verify() == HBS_MALFORMED;
    }
    INFO(good.id);
    CHECK(malformed == good.signature.size());
    changed.signature = good.signature;
    changed.signature.push_back(0);
    CHECK(changed.verify() == HBS_MALFORMED);
  }
}

TEST_CASE("every truncation of a key, and one extra byte, is a bad key", "[verify]") {
  for (const SignedMessage& good : one_of_each_scheme()) {
    SignedMessage changed = good;
    for (std::size_t size = 0; size < good.public_key.size(); size++) {
      CAPTURE(good.id, size);
      changed.public_key = first_bytes(good.public_key, size);
      CHECK(changed.verify() == HBS_BAD_KEY);
    }
    changed.public_key = good.public_key;
    changed.public_key.push_back(0);
    CHECK(changed.verify() == HBS_BAD_KEY);
  }
}

TEST_CASE("a changed bit in any byte of a key is rejected", "[verify]") {
  for (SignedMessage changed : one_of_each_scheme()) {
    for (std::size_t i = 0; i < changed.public_key.size(); i++) {
      CAPTURE(changed.id, i);
      changed.public_key[i] ^= 1;
      CHECK(changed.verify() != HBS_VALID);
      changed.public_key[i] ^= 1;
    }
  }
}

TEST_CASE("a changed bit in any field of an HSS signature is rejected", "[verify]") {
  SignedMessage changed = model_hss({{5, 2, 3}, {5, 2, 30}}, bytes_of("firmware"));
  REQUIRE(changed.verify() == HBS_VALID);
  const std::size_t child_key = 4 + 4460;
  for (std::size_t i = 0; i < changed.signature.size(); i++) {
    // Every byte of the numbers and of the child's key; one in each hash value.
    if (i >= 12 && (i < child_key || i >= child_key + 56 + 8) && i % 32 != 0) continue;
    CAPTURE(i);
    changed.signature[i] ^= 0x10;
    CHECK(changed.verify() != HBS_VALID);
    changed.signature[i] ^= 0x10;
  }
}

TEST_CASE("a leaf number of 2^h is rejected at every HSS level", "[verify]") {
  for (std::size_t level = 0; level < 3; level++) {
    std::vector<ModelTree> levels{{5, 2, 31}, {10, 2, 1023}, {5, 2, 31}};
    REQUIRE(model_hss(levels, {}).verify() == HBS_VALID);
    levels[level].leaf++;
    CHECK(model_hss(levels, {}).verify() == HBS_MALFORMED);
  }
  CHECK(model_lms({25, 2, 1U << 25}, {}).verify() == HBS_MALFORMED);
}

TEST_CASE("an XMSS or XMSS^MT index of 2^h or more is rejected", "[verify]") {
  std::size_t tried = 0;
  for (SignedMessage changed : own_valid_vectors()) {
    const hbs_key key = changed.key();
    hbs_key_info info;
    REQUIRE(hbs_key_parse(&key, nullptr, &info) == HBS_READY);
    const std::size_t bits = std::size_t{info.params.height} * info.params.layers;
    const std::size_t width = hbs_index_size(&info.params);
    if (info.params.scheme == HBS_LMS || bits == 8 * width) continue;
    const std::uint64_t index = read_big_endian(ByteView{changed.signature}.first(width));
    for (const std::uint64_t outside :
         {std::uint64_t{1} << bits, index | std::uint64_t{1} << bits}) {
      CAPTURE(changed.id, outside);
      put_number(changed.signature, 0, outside, width);
      CHECK(changed.verify() == HBS_MALFORMED);
      tried++;
    }
  }
  CHECK(tried > 10);
}

TEST_CASE("a signature's types must be the key's, in all four bytes", "[verify]") {
  const SignedMessage good = model_lms({5, 4, 7}, {});
  for (const std::size_t type_at : {std::size_t{4}, std::size_t{8 + 68 * 32}}) {
    for (std::size_t byte = 0; byte < 4; byte++) {
      SignedMessage changed = good;
      changed.signature[type_at + byte] ^= 1;
      CHECK(changed.verify() == HBS_MALFORMED);
    }
  }
  SignedMessage other_set = model_lms({10, 2, 7}, {});
  other_set.public_key = good.public_key;
  CHECK(other_set.verify() == HBS_MALFORMED);
}

TEST_CASE("a key's type keeps its high bytes", "[verify]") {
  for (const SignedMessage& good : one_of_each_scheme()) {
    for (std::size_t byte = 0; byte < 3; byte++) {
      SignedMessage changed = good;
      changed.public_key[(good.scheme == HBS_HSS ? 4 : 0) + byte] = 1;
      CHECK(changed.verify() == HBS_UNSUPPORTED);
    }
  }
}

TEST_CASE("HSS has 1 to 8 levels, and the signature must agree with the key", "[verify]") {
  CHECK(model_hss(std::vector<ModelTree>(9, {5, 1, 0}), {}).verify() == HBS_BAD_KEY);
  SignedMessage changed = model_hss({{5, 2, 0}}, {});
  put_number(changed.public_key, 0, 0);
  put_number(changed.signature, 0, 0xffffffff);
  CHECK(changed.verify() == HBS_BAD_KEY);

  // The upper level alone is a good signature on the child's key, but not with this key.
  SignedMessage upper = model_hss({{5, 2, 0}, {5, 2, 1}}, {});
  upper.message = to_bytes(ByteView{upper.signature}.subspan(4 + 4460, 56));
  upper.signature.resize(4 + 4460);
  put_number(upper.signature, 0, 0);
  CHECK(upper.verify() == HBS_MALFORMED);
  put_number(upper.public_key, 0, 1);
  CHECK(upper.verify() == HBS_VALID);
}

TEST_CASE("no key is accepted under another scheme", "[verify]") {
  for (const SignedMessage& good : own_valid_vectors()) {
    SignedMessage changed = good;
    for (changed.scheme = 0; changed.scheme <= 5; changed.scheme++) {
      CAPTURE(good.id, int{changed.scheme});
      if (changed.scheme != good.scheme) CHECK(changed.verify() != HBS_VALID);
    }
  }
}

}  // namespace
}  // namespace hbsign::test

#include <bit>
#include <type_traits>

#include "tests/unit/support/catch.hpp"
#include "tests/unit/verify/signed_message.hpp"

namespace hbsign::test {
namespace {

static_assert(!std::is_constructible_v<bool, hbs_verdict>, "a verdict must not pass for a truth");

TEST_CASE("statuses are at least 12 bits from each other, from 0 and from all ones", "[verify]") {
  const std::vector<hbs_status> all{0,
                                    0xffffffff,
                                    HBS_VALID,
                                    HBS_READY,
                                    HBS_DECLINED,
                                    HBS_INVALID,
                                    HBS_MALFORMED,
                                    HBS_BAD_KEY,
                                    HBS_UNSUPPORTED,
                                    HBS_HASH_FAILED,
                                    HBS_READ_FAILED,
                                    HBS_TOO_LARGE,
                                    HBS_ROLLED_BACK,
                                    HBS_MISUSED};
  for (std::size_t i = 0; i < all.size(); i++) {
    for (std::size_t j = 0; j < i; j++) CHECK(std::popcount(all[i] ^ all[j]) >= 12);
  }
}

TEST_CASE("a message may come in pieces of any size, empty ones too", "[verify]") {
  for (const SignedMessage& good : own_valid_vectors()) {
    hbs_verifier verifier;
    REQUIRE(good.init(verifier) == HBS_READY);
    hbs_verify_update(&verifier, nullptr, 0);
    for (std::size_t done = 0, size = 1; done < good.message.size(); done += size++) {
      hbs_verify_update(&verifier, &good.message[done], std::min(size, good.message.size() - done));
    }
    INFO(good.id);
    CHECK(hbs_verify_check(&verifier).status == HBS_VALID);
  }
}

TEST_CASE("checking again repeats the verdict", "[verify]") {
  for (const SignedMessage& good : one_of_each_scheme()) {
    for (const std::size_t missing : {0U, 1U}) {
      hbs_verifier verifier;
      good.init(verifier);
      hbs_verify_update(&verifier, good.message.data(), good.message.size() - missing);
      for (int i = 0; i < 3; i++) {
        CHECK(hbs_verify_check(&verifier).status == (missing == 0 ? HBS_VALID : HBS_INVALID));
      }
    }
  }
}

TEST_CASE("bytes added after a check never count as verified", "[verify]") {
  const SignedMessage& good = one_of_each_scheme().front();
  hbs_verifier verifier;
  good.init(verifier);
  hbs_verify_update(&verifier, good.message.data(), good.message.size());
  REQUIRE(hbs_verify_check(&verifier).status == HBS_VALID);
  CHECK(hbs_verify_update(&verifier, good.message.data(), 1) == HBS_MISUSED);
  CHECK(hbs_verify_check(&verifier).status == HBS_MISUSED);
}

TEST_CASE("a failed init is final, even in a verifier that has just accepted", "[verify]") {
  for (SignedMessage changed : one_of_each_scheme()) {
    hbs_verifier verifier;
    changed.init(verifier);
    hbs_verify_update(&verifier, changed.message.data(), changed.message.size());
    REQUIRE(hbs_verify_check(&verifier).status == HBS_VALID);
    changed.signature.pop_back();
    CHECK(changed.init(verifier) == HBS_MALFORMED);
    CHECK(hbs_verify_update(&verifier, changed.message.data(), 1) == HBS_MALFORMED);
    CHECK(hbs_verify_check(&verifier).status == HBS_MALFORMED);
  }
}

TEST_CASE("a zeroed verifier accepts nothing", "[verify]") {
  hbs_verifier verifier{};
  CHECK(hbs_verify_update(&verifier, nullptr, 0) == HBS_MISUSED);
  CHECK(hbs_verify_check(&verifier).status == HBS_MISUSED);
}

}  // namespace
}  // namespace hbsign::test

#include "tests/unit/support/catch.hpp"
#include "tests/unit/verify/lms_model.hpp"

namespace hbsign::test {
namespace {

std::size_t check_verdicts(const std::filesystem::path& folder) {
  const auto vectors = read_vectors(folder);
  for (const Vector& vector : vectors) {
    INFO(vector.text("id"));
    CHECK((SignedMessage::from(vector).verify() == HBS_VALID) == vector.flag("valid"));
  }
  return vectors.size();
}

TEST_CASE("the project's own vectors get the right verdicts", "[verify]") {
  CHECK(check_verdicts("tests/vectors/verify") >= 80);
}

TEST_CASE("the third-party vectors get the right verdicts", "[verify][third-party]") {
  if (const auto folder = third_party_vectors("verify")) CHECK(check_verdicts(*folder) >= 1025);
}

TEST_CASE("eight HSS levels at W1 verify, though longer than 16 bits can count", "[verify]") {
  const auto signed_message = model_hss(std::vector<ModelTree>(8, {5, 1, 31}), bytes_of("tall"));
  REQUIRE(signed_message.signature.size() == 69868);
  CHECK(signed_message.verify() == HBS_VALID);
}

TEST_CASE("the first and last leaves of every height verify", "[verify]") {
  for (const unsigned height : {5U, 10U, 15U, 20U, 25U}) {
    for (const std::uint32_t leaf : {0U, (1U << height) - 1}) {
      CAPTURE(height, leaf);
      CHECK(model_lms({height, 2, leaf}, {}).verify() == HBS_VALID);
    }
  }
}

}  // namespace
}  // namespace hbsign::test

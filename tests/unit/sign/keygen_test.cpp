// Known answers. HBSIGN_KEYGEN_HEIGHT=16 takes in the taller vectors too.
#include <cstdlib>
#include <set>
#include <thread>

#include "tests/unit/sign/fixtures.hpp"
#include "tests/unit/support/vectors.hpp"

namespace hbsign::sign {
namespace {

// Our LMS keys are HSS keys of one level; the vectors' are bare.
Bytes without_hss_prefix(const TestKey& made, const Bytes& bytes) {
  return to_bytes(ByteView{bytes}.subspan(made.key.parameters.scheme() == Scheme::hss ? 4 : 0));
}

std::string set_of(const test::Vector& vector) {
  return vector.has("params") ? vector.text("params")
                              : vector.text("lms_type") + "/" + vector.text("lmots_type");
}

Bytes seed_of(const test::Vector& vector) {
  Bytes seed;
  for (const char* part : {"seed", "identifier", "sk_seed", "sk_prf", "pub_seed"}) {
    if (vector.has(part)) append(seed, vector.bytes(part));
  }
  return seed;
}

void reproduce(const test::Vector& vector, Resources resources = {}) {
  INFO(vector.text("id"));
  resources.threads = std::thread::hardware_concurrency();
  TestKey made{ParameterSet::parse(set_of(vector)), seed_of(vector), resources};
  REQUIRE(to_hex(without_hss_prefix(made, made.key.public_key.bytes)) == vector.text("public_key"));
  if (!vector.has("signature")) return;
  const Signature signature = made.sign(vector.number("index"), vector.bytes("message"), resources);
  REQUIRE(signature.bytes.size() == made.key.parameters.signature_size());
  REQUIRE((without_hss_prefix(made, signature.bytes) == vector.bytes("signature")));
}

std::uint64_t height_limit() {
  const char* const chosen = std::getenv("HBSIGN_KEYGEN_HEIGHT");
  return chosen ? std::stoull(chosen) : sanitized ? 5 : 10;
}

TEST_CASE("our own keygen vectors reproduce, signatures byte for byte", "[keygen]") {
  for (const auto& vector : test::read_vectors("tests/vectors/keygen")) {
    if (vector.number("height") <= height_limit()) reproduce(vector);
  }
}

TEST_CASE("the engine alone gives the same keys and signatures as the kernels", "[keygen]") {
  WatchedKernel kernel;
  kernel.declines = true;
  for (const auto& vector : test::read_vectors("tests/vectors/keygen")) {
    const ParameterSet set = ParameterSet::parse(set_of(vector));
    const bool small = set.height(0) == 5 && set.levels() <= (sanitized ? 1 : 4);
    if (small) reproduce(vector, kernel.resources());
  }
}

TEST_CASE("third-party keygen vectors reproduce, signatures byte for byte",
          "[keygen][vectors][third-party]") {
  const auto folder = test::third_party_vectors("keygen");
  if (!folder) return;
  std::set<std::string> taller{"LMS_SHA256_M32_H15/LMOTS_SHA256_N32_W4",
                               "LMS_SHA256_M24_H15/LMOTS_SHA256_N24_W2", "XMSS-SHA2_16_256"};
  std::size_t count = 0;
  for (const auto& vector : test::read_vectors(*folder)) {
    const bool chosen = !sanitized && vector.has("signature") && taller.erase(set_of(vector)) == 1;
    if (!chosen && vector.number("height") > height_limit()) continue;
    if (sanitized && ParameterSet::parse(set_of(vector)).levels() > 4) continue;
    reproduce(vector);
    ++count;
  }
  CHECK(count >= (sanitized ? 50 : 202));
  CHECK((sanitized || taller.empty()));
}

TEST_CASE("RFC 8554's two-level test case 2 follows from its top seed",
          "[keygen][vectors][third-party]") {
  const auto seeds = test::third_party_vectors("keygen/rfc8554.jsonl");
  const auto cases = test::third_party_vectors("verify/rfc8554.jsonl");
  if (!seeds || !cases) return;
  const test::Vector expected = test::read_vectors(*cases).at(1);
  TestKey made{ParameterSet::parse("10/4,5/8"), seed_of(test::read_vectors(*seeds).at(0))};
  CHECK(made.key.public_key.bytes == expected.bytes("public_key"));
  CHECK((made.sign(3 * 32 + 4, expected.bytes("message")).bytes == expected.bytes("signature")));
}

TEST_CASE("a key is the same for any thread count and kernel", "[keygen]") {
  const TestKey expected{"10/2"};
  Resources resources;
  for (const kernels::Kernel* kernel : kernels::cpu_kernels()) {
    resources.kernel = kernel;
    resources.threads += 2;
    const TestKey made{"10/2", resources};
    CHECK(made.key.public_key == expected.key.public_key);
    CHECK((made.trees.nodes == expected.trees.nodes));
  }
}

TEST_CASE("key generation stops when asked to", "[keygen]") {
  WatchedKernel kernel;
  Resources resources = kernel.resources();
  resources.stop_requested = [] { return true; };
  CHECK(failure_of([&] { TestKey{"25/4", resources}; }) == Failure::interrupted);
  CHECK(kernel.leaf_count <= 512);
}

}  // namespace
}  // namespace hbsign::sign

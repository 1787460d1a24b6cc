// Indices at the edges of trees and of integers.
#include <set>

#include "tests/unit/sign/fixtures.hpp"

namespace hbsign::sign {
namespace {

Bytes sign_and_check(TestKey& made, std::uint64_t index) {
  INFO("index " << index);
  const Bytes message = pattern(index % 50);
  const Signature signature = made.sign(index, message);
  const Verdict verdict = made.check(signature.bytes, message);
  REQUIRE(verdict.valid);
  REQUIRE(verdict.facts.value().index == SignatureIndex{index});
  REQUIRE(verdict.facts.value().params == made.key.parameters.name());
  REQUIRE(verdict.chain_steps == signature.chain_steps);
  REQUIRE(signature.bytes.size() == made.key.parameters.signature_size());
  return signature.bytes;
}

TEST_CASE("every index of a two-level key signs, and the one after does not", "[levels]") {
  TestKey made{"5/1,5/2"};
  for (std::uint64_t index = 0; index < 1024; index += sanitized ? 11 : 1) {
    sign_and_check(made, index);
  }
  CHECK(made.trees.links.size() == 32);
  CHECK(failure_of([&] { made.sign(1024, {}); }) == Failure::unsafe);
  CHECK(failure_of([&] { made.sign(~std::uint64_t{0}, {}); }) == Failure::unsafe);
}

TEST_CASE("unequal levels give each parent leaf one child, also after a restore", "[levels]") {
  const std::string name = GENERATE("5/2,10/1,5/4", "10/1,5/2,10/1", "5/4,5/1,10/2");
  TestKey running{name};
  const ParameterSet& set = running.key.parameters;
  const std::uint64_t low = std::uint64_t{1} << set.height(2);
  const std::uint64_t middle = low << set.height(1);

  std::map<std::pair<unsigned, std::uint64_t>, std::set<Bytes>> signed_by;  // By level and leaf.
  for (const std::uint64_t index :
       {std::uint64_t{0}, low - 1, low, middle - 1, middle, middle + low, set.capacity() - 1}) {
    const Bytes signature = sign_and_check(running, index);
    TestKey restored{name};
    restored.trees.nodes.clear();
    CHECK((sign_and_check(restored, index) == signature));

    std::size_t at = 4;
    for (unsigned level = 0; level < 2; ++level) {
      const std::size_t size = hbs_signature_size(&set.at(level)) + 56;
      signed_by[{level, index / (level == 0 ? middle : low)}].insert(
          to_bytes(ByteView{signature}.subspan(at, size)));
      at += size;
    }
  }
  std::set<Bytes> identifiers;
  for (const auto& [leaf, links] : signed_by) {
    CHECK(links.size() == 1);
    identifiers.insert(to_bytes(ByteView{*links.begin()}.last(48).first(16)));
  }
  CHECK(identifiers.size() == signed_by.size());
}

TEST_CASE("keys of height 40 and 60 sign around 2^32 and at their ends", "[levels]") {
  TestKey made{GENERATE(as<std::string>{}, "XMSSMT-SHA2_40/8_256", "XMSSMT-SHA2_60/12_192")};
  constexpr std::uint64_t edge = std::uint64_t{1} << 32;
  for (const std::uint64_t index : {edge - 1, edge, edge + 1, made.key.parameters.capacity() - 1}) {
    sign_and_check(made, index);
  }
}

TEST_CASE("8 levels at W1 make a signature of 69,868 bytes", "[levels]") {
  TestKey made{"5/1,5/1,5/1,5/1,5/1,5/1,5/1,5/1"};
  CHECK(sign_and_check(made, std::uint64_t{1} << 32).size() == 69868);
  sign_and_check(made, (std::uint64_t{1} << 40) - 1);
}

TEST_CASE("a key of more than 2^63 leaves signs with the first 2^63 - 1", "[levels]") {
  TestKey made{"5/1,10/1,10/1,10/1,10/1,10/1,10/1,5/1"};
  sign_and_check(made, (std::uint64_t{1} << 63) - 2);
  CHECK(failure_of([&] { made.sign((std::uint64_t{1} << 63) - 1, {}); }) == Failure::unsafe);
}

TEST_CASE("a cold signature computes 16 leaves and reads a few chunks", "[levels]") {
  TestKey made{sanitized ? "10/1,10/1" : "15/1,10/1"};
  const std::uint64_t index = GENERATE_COPY(std::uint64_t{0}, made.key.parameters.capacity() - 1);
  CHECK(made.signer().store_links(SignatureIndex{index}) == std::vector{TreeId{1, index >> 10}});
  WatchedKernel kernel;
  made.trees.bytes_read = 0;
  made.sign(index, {}, kernel.resources());
  CHECK(kernel.leaf_count == 16);
  CHECK(kernel.parent_count == 15);
  CHECK(kernel.chains_calls == 1);
  CHECK(made.trees.bytes_read <= 4096);
}

}  // namespace
}  // namespace hbsign::sign

// The research variants' primitives. tests/device/variants compares whole signatures with a model.
#include <array>

#include "hbs/variants.h"
#include "tests/unit/sign/fixtures.hpp"
#include "tests/unit/support/vectors.hpp"

namespace hbsign::sign {
namespace {

Bytes permuted(Bytes state, void (*permute)(std::uint32_t*)) {
  std::array<std::uint32_t, 25> words{};
  for (std::size_t i = 0; i < state.size(); ++i)
    words[i / 4] |= std::uint32_t{state[i]} << i % 4 * 8;
  permute(words.data());
  for (std::size_t i = 0; i < state.size(); ++i) {
    state[i] = static_cast<std::uint8_t>(words[i / 4] >> i % 4 * 8);
  }
  return state;
}

Bytes hash_in_pieces(const hbs_hash& hash, ByteView message, std::size_t piece) {
  hbs_hash_state state;
  hash.init(&state);
  for (std::size_t at = 0; at < message.size(); at += piece) {
    hash.update(&state, &message[at], std::min(piece, message.size() - at));
  }
  Bytes digest(32);
  hash.finish(&state, digest.data(), digest.size());
  return digest;
}

std::vector<test::Vector> primitive_vectors(const std::string& name) {
  const auto path = test::third_party_vectors("primitives/" + name + ".jsonl");
  return path ? test::read_vectors(*path) : std::vector<test::Vector>{};
}

TEST_CASE("the permutations match their designers' vectors", "[variants][vectors][third-party]") {
  for (const auto& vector : primitive_vectors("gimli-permutation")) {
    CHECK(permuted(vector.bytes("input"), hbs_gimli_permute) == vector.bytes("output"));
  }
  for (const auto& vector : primitive_vectors("keccak-f800")) {
    const auto full = [](std::uint32_t* lanes) { hbs_keccak_p800(lanes, 22); };
    CHECK(permuted(vector.bytes("input"), full) == vector.bytes("output"));
  }
}

TEST_CASE("Gimli-Hash matches NIST's vectors, however the input is cut",
          "[variants][vectors][third-party]") {
  for (const auto& vector : primitive_vectors("gimli-hash-lwc")) {
    for (const std::size_t piece : {1U, 7U, 2000U}) {
      CHECK(hash_in_pieces(hbs_gimli, vector.bytes("message"), piece) == vector.bytes("digest"));
    }
  }
}

TEST_CASE("with the padding of 2017 it matches that version's vectors",
          "[variants][vectors][third-party]") {
  hbs_hash old = hbs_gimli;
  old.finish = [](hbs_hash_state* state, std::uint8_t* digest, std::size_t size) {
    hbs_sponge32_state& sponge = state->sponge32;  // Cancels the new padding as it adds the old.
    sponge.words[sponge.position / 4] ^= (0x1fU ^ 0x01U) << sponge.position % 4 * 8;
    sponge.words[3] ^= 0x80U << 24;
    sponge.words[11] ^= 0x01U << 24;
    hbs_gimli.finish(state, digest, size);
  };
  for (const auto& vector : primitive_vectors("gimli-hash-2017")) {
    CHECK(hash_in_pieces(old, vector.bytes("message"), 5) == vector.bytes("digest"));
  }
}

TEST_CASE("a small sponge's search resumes at every message length", "[variants]") {
  for (const ParameterSet& set : ParameterSet::experimental_sets()) {
    const hbs_params& params = set.at(0);
    if (params.construction != &hbs_xmss_simple_pre_construction && params.digit_bits != 8)
      continue;
    for (std::size_t length = 0; length <= 2 * params.hash->block_size; ++length) {
      Bytes message = pattern(length);
      const auto before = [&](const Sink& sink) {
        sink(ByteView{message}.first(length / 3));
        sink(ByteView{message}.subspan(length / 3));
      };
      const SearchJob job = SearchJob::between(params, before, pattern(3), 2);
      append_big_endian(message, 1, 8);
      append(message, pattern(3));
      REQUIRE(job.digest(Counter{1}) == hash_in_pieces(*params.hash, message, 1000));
    }
  }
}

TEST_CASE("a standard key never accepts a level that is a variant", "[variants]") {
  const hbs_params standard = ParameterSet::parse("5/4").at(0);
  const ParameterSet mixed{{standard, ParameterSet::parse("LMS_W4-SHA256-H5").at(0)}};
  TestKey made{mixed, pattern(seed_size(mixed))};
  CHECK(failure_of([&] { made.sign(0, {}); }) == Failure::unsafe);  // It does not verify.
  CHECK(made.trees.links.size() == 1);
}

}  // namespace
}  // namespace hbsign::sign

#include "core/kernels/host_backend.hpp"
#include "hbs/verify.h"
#include "tests/unit/kernels/reference.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using namespace kernels;

// The engine for one set, on a back end or on none.
hbs_engine engine_on(const hbs_backend* backend, const hbs_params& params, const Bytes& seed) {
  hbs_engine engine;
  hbs_engine_init(&engine, backend);
  engine.tree = {params, seed.data(), 0, 0};
  if (params.scheme == HBS_XMSSMT) engine.tree = {params, seed.data(), 1, 0x123456789};
  hbs_engine_select(&engine);
  return engine;
}

// The standard sets with the lowest trees: every hash, n and digit width.
std::vector<hbs_params> lowest_sets() {
  std::vector<hbs_params> sets;
  for (const hbs_scheme scheme : {hbs_scheme{HBS_LMS}, hbs_scheme{HBS_XMSSMT}}) {
    hbs_params params;
    for (std::size_t i = 0; hbs_params_at(scheme, i, &params); ++i) {
      if (params.height == 5 && params.layers <= 4) sets.push_back(params);
    }
  }
  REQUIRE(sets.size() == standard_trees().size());
  return sets;
}

TEST_CASE("a signature leads to the same root on every back end as on none", "[kernels]") {
  for (const hbs_params& params : lowest_sets()) {
    const Bytes seed = pattern(64, 8), path = pattern(5 * 64, 9);
    const Bytes values = pattern(std::size_t{params.chains} * params.n, 10);
    hbs_digits digits{};
    std::ranges::copy(pattern(params.n, 11), digits.bytes);
    hbs_append_checksum(&params, &digits);
    const auto root_on = [&](const hbs_backend* backend) {
      hbs_engine engine = engine_on(backend, params, seed);
      const hbs_ots ots{21, values.data(), &digits};
      Bytes root(params.n);
      hbs_root_from_signature(&engine, &ots, path.data(), root.data());
      REQUIRE(engine.status == HBS_READY);
      return root;
    };
    INFO("type " << params.type << '/' << params.ots_type);
    const Bytes expected = root_on(nullptr);
    CHECK(root_on(hashing_backend()) == expected);
    for (const Kernel* kernel : cpu_kernels()) {
      const hbs_backend backend = backend_for(*kernel);
      CHECK(root_on(&backend) == expected);
      hbs_engine engine = engine_on(&backend, params, seed);
      const hbs_ots ots{21, values.data(), &digits};
      const std::uint8_t* ends = nullptr;
      CHECK(backend.chains(backend.context, &engine, &ots, &ends) == HBS_READY);  // Not declined.
    }
  }
}

TEST_CASE("the host back end hashes a stream of any length, in any pieces, like libcrypto",
          "[kernels]") {
  const std::pair<const hbs_hash*, Hash> hashes[] = {{&hbs_sha256, Hash::sha256},
                                                     {&hbs_sha512, Hash::sha512},
                                                     {&hbs_shake128, Hash::shake128},
                                                     {&hbs_shake256, Hash::shake256}};
  for (const auto& [table, hash] : hashes) {
    hbs_params params = lowest_sets().back();
    params.hash = table;
    params.n = 32;
    const Bytes seed(64);
    hbs_engine engine = engine_on(host_backend(), params, seed);
    for (std::size_t size = 0; size <= 4 * table->block_size; ++size) {
      const Bytes message = pattern(size, 12);
      Bytes digest(32);
      hbs_stream_begin(&engine, &engine.stream, HBS_STREAM_MESSAGE);
      REQUIRE(engine.stream.in_backend);
      hbs_stream_absorb(&engine, &engine.stream, message.data(), size % 11);
      hbs_stream_absorb(&engine, &engine.stream, message.data() + size % 11, size - size % 11);
      hbs_stream_finish(&engine, &engine.stream, digest.data());
      REQUIRE(digest == reference_hash(hash, message, 32));
    }
  }
}

}  // namespace
}  // namespace hbsign::test

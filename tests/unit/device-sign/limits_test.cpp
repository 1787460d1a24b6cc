// What each call costs, and what it refuses.
#include <bit>

#include "tests/unit/device-sign/device.hpp"

namespace hbsign::test {
namespace {

hbs_status sizes_of(const hbs_key_spec& spec, hbs_sizes& out, std::uint32_t sector_size = 4096,
                    std::uint32_t journal_sectors = 2, std::uint32_t program_size = 4) {
  hbs_signer signer{};
  signer.flash.sector_size = sector_size;
  signer.flash.journal_sectors = journal_sectors;
  signer.flash.program_size = program_size;
  return hbs_sign_sizes(&signer, &spec, &out);
}

TEST_CASE("each step of cache height halves the cache and doubles a signature's leaves",
          "[limits]") {
  for (std::uint8_t height = 0; height <= 4; ++height) {
    hbs_key_spec spec = toy_lms;
    spec.cache_height = height;
    Device device{spec, 128};
    CHECK(device.sizes.flash == (2 + 4) * 128 + (height == 4 ? 0 : 1024U >> height));
    REQUIRE(device.keygen() == HBS_READY);
    for (std::uint64_t index = 0; index < toy_capacity; ++index) {
      device.leaves = 0;
      REQUIRE(device.sign().status == HBS_READY);
      REQUIRE(device.leaves == (1U << height) - 1);
    }
  }
}

TEST_CASE("a link is made once, by the first call that needs it, and then reused", "[limits]") {
  Device device{toy_hss};
  REQUIRE(device.keygen() == HBS_READY);
  for (std::uint64_t index = 0; index < toy_capacity; ++index) {
    device.leaves = 0;
    if (index == 8) {
      const hbs_signer signer = device.signer();
      Bytes workspace(device.sizes.signature);
      REQUIRE(hbs_sign_prepare(&signer, workspace.data(), workspace.size()) == HBS_READY);
      REQUIRE(std::exchange(device.leaves, 0) == 8);
    }
    REQUIRE(device.state().next_index == index);
    REQUIRE(device.sign().status == HBS_READY);
    REQUIRE(device.leaves == (index % 4 == 0 && index != 8 ? 8 : 0));
  }
}

TEST_CASE("a key that is used up signs nothing, writes nothing, and is still described",
          "[limits]") {
  Device device{{HBS_LMS, 0, {{5, 1}}}, 4096};
  REQUIRE(device.keygen() == HBS_READY);
  for (std::uint64_t index = 0; index < 32; ++index) {
    REQUIRE(device.state().remaining == 32 - index);
    REQUIRE(device.sign().status == HBS_READY);
  }
  const std::uint64_t changes = device.flash.changes;
  CHECK(device.sign().status == HBS_EXHAUSTED);
  CHECK(device.state().remaining == 0);
  CHECK(device.keygen() == HBS_KEY_EXISTS);
  CHECK(device.flash.changes == changes);
}

TEST_CASE("a call that is stopped, or has unfit buffers, spends no index", "[limits]") {
  Device device{toy_hss};
  CHECK(device.sign().status == HBS_NO_KEY);
  device.after_leaf = [] { return false; };
  CHECK(device.keygen() == HBS_STOPPED);
  CHECK(device.sign().status == HBS_NO_KEY);
  device.after_leaf = nullptr;
  REQUIRE(device.keygen() == HBS_READY);

  device.after_leaf = [] { return false; };
  CHECK(device.sign().status == HBS_STOPPED);
  const hbs_signer signer = device.signer();
  Bytes shared(device.sizes.signature + 9);
  std::size_t size = 0;
  for (const auto& [message, signature] : {std::pair{0U, 9U}, {9U, 0U}}) {
    CHECK(hbs_sign(&signer, &shared[message], 10, &shared[signature], device.sizes.signature,
                   &size) == HBS_MISUSED);
  }
  --device.sizes.signature;
  CHECK(device.sign().status == HBS_TOO_LARGE);
  CHECK(device.state().next_index == 0);
}

TEST_CASE("key generation with a wrong size changes nothing", "[limits]") {
  Device short_seed{toy_hss}, short_workspace{toy_hss}, short_flash{toy_hss}, tiny_flash{toy_hss};
  short_seed.seed.pop_back();
  --short_workspace.sizes.signature;
  short_flash.flash = {short_flash.sizes.flash - 160, 160, 2};
  tiny_flash.flash = {160, 160, 2};
  CHECK(short_seed.keygen() == HBS_BAD_KEY);
  CHECK(short_seed.flash.changes == 0);
  for (Device* device : {&short_workspace, &short_flash, &tiny_flash}) {
    CHECK(device->keygen() == HBS_TOO_LARGE);
    CHECK(device->flash.changes == 0);
  }
}

TEST_CASE("a key is not read with another geometry, or by a build that lacks its set", "[limits]") {
  Device device{toy_lms, 160, 3};
  REQUIRE(device.keygen() == HBS_READY);
  REQUIRE(device.sign().status == HBS_READY);
  hbs_key_state state;
  for (const auto& [sector_size, sectors] : {std::pair{160U, 2U}, {160U, 4U}, {128U, 3U}}) {
    hbs_signer signer = device.signer();
    signer.flash.sector_size = sector_size;
    signer.flash.journal_sectors = sectors;
    CHECK(hbs_sign_state(&signer, &state) == HBS_DAMAGED);
    Bytes workspace(device.sizes.signature);
    const hbs_key_spec no_cache{HBS_LMS, 4, {toy_lms.sets[0]}};
    CHECK(hbs_sign_keygen(&signer, &no_cache, device.seed.data(), device.seed.size(),
                          workspace.data(), workspace.size()) == HBS_KEY_EXISTS);
  }
  hbs_signer cramped = device.signer();
  cramped.flash.size -= 160;
  CHECK(hbs_sign_state(&cramped, &state) == HBS_TOO_LARGE);
  device.options.extra_set_count = 0;
  CHECK(device.state(state) == HBS_UNSUPPORTED);
}

TEST_CASE("sizes are the host's, and impossible keys and geometries are refused", "[limits]") {
  hbs_sizes sizes;
  for (const auto& set : sign::ParameterSet::standard_sets()) {
    const hbs_scheme scheme = set.at(0).scheme == HBS_LMS ? hbs_scheme{HBS_HSS} : set.at(0).scheme;
    REQUIRE(sizes_of({scheme, 0, {{set.at(0).type, set.at(0).ots_type}}}, sizes) == HBS_READY);
    REQUIRE(sizes.signature == set.signature_size());
    REQUIRE(sizes.seed == sign::seed_size(set));
  }
  CHECK(sizes_of({HBS_HSS, 0, {{9, 4}, {9, 4}}}, sizes) == HBS_TOO_LARGE);
  for (const hbs_key_spec& spec : {hbs_key_spec{},
                                   {HBS_HSS, 0, {}},
                                   {HBS_LMS, 0, {{5, 3}, {5, 3}}},
                                   {HBS_HSS, 0, {{5, 3}, {0, 0}, {5, 3}}},
                                   {HBS_HSS, 0, {{5, 3}, {10, 7}}},
                                   {HBS_HSS, 0, {{5, 3}, {15, 11}}},
                                   {HBS_XMSS, 0, {{1, 1}}}}) {
    CHECK(sizes_of(spec, sizes) == HBS_UNSUPPORTED);
  }
  for (const auto& [sector_size, sectors] :
       {std::pair{0U, 2U}, {96U, 2U}, {4100U, 2U}, {4096U, 1U}, {4096U, 1U << 20}}) {
    CHECK(sizes_of({HBS_LMS, 0, {{5, 3}}}, sizes, sector_size, sectors) == HBS_MISUSED);
  }
  for (const std::uint32_t program_size : {0U, 3U, 96U, 2048U, 8192U}) {
    CHECK(sizes_of({HBS_LMS, 0, {{5, 3}}}, sizes, 4096, 2, program_size) == HBS_MISUSED);
  }
}

TEST_CASE("the signer's outcomes differ from all others in at least 12 bits", "[limits]") {
  const std::vector<hbs_status> all{HBS_NO_KEY,
                                    HBS_KEY_EXISTS,
                                    HBS_EXHAUSTED,
                                    HBS_DAMAGED,
                                    HBS_FLASH_FAILED,
                                    HBS_STOPPED,
                                    0,
                                    ~0U,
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
  for (std::size_t i = 0; i < 6; ++i) {
    for (std::size_t j = i + 1; j < all.size(); ++j) CHECK(std::popcount(all[i] ^ all[j]) >= 12);
  }
}

}  // namespace
}  // namespace hbsign::test

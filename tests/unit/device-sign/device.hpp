// The signer on a model of flash, with keys small enough to use up many times over.
#pragma once

#include <cstdlib>
#include <functional>

#include "core/kernels/host_backend.hpp"
#include "hbs/inspect.h"
#include "hbs/sign.h"
#include "hbs/variants.h"
#include "tests/unit/device-sign/nor_flash.hpp"
#include "tests/unit/sign/fixtures.hpp"

namespace hbsign::test {

using sign::pattern;
using sign::sanitized;

// HBSIGN_FLASH_ROUNDS=20 makes the random campaigns that many times longer.
inline unsigned campaign_rounds() {
  const char* const chosen = std::getenv("HBSIGN_FLASH_ROUNDS");
  return chosen ? static_cast<unsigned>(std::stoul(chosen)) : 1;
}

// Toys of 16 indices, with short hash values.
inline const hbs_key_spec toy_lms{HBS_LMS, 0, {{0xF0000001, 0xF0000000}}};
inline const hbs_key_spec toy_hss{HBS_HSS, 0, {{0xF0000002, 0xF0000000}, {0xF0000002, 0xF0000000}}};
inline const hbs_key_spec toy_xmssmt{HBS_XMSSMT, 1, {{0xF0000003, 0}}};
inline constexpr std::uint64_t toy_capacity = 16;

inline const std::vector<hbs_params>& extra_sets() {
  static const std::vector<hbs_params> sets = [] {
    std::vector<hbs_params> all{
        {&hbs_lms_construction, &hbs_sha256, 0xF0000001, 0xF0000000, 68, HBS_LMS, 16, 2, 4, 1, 0},
        {&hbs_lms_construction, &hbs_sha256, 0xF0000002, 0xF0000000, 68, HBS_LMS, 16, 2, 2, 1, 0},
        {&hbs_xmss_construction, &hbs_sha256, 0xF0000003, 0, 36, HBS_XMSSMT, 8, 2, 2, 2, 4}};
    all.insert(all.end(), hbs_variant_sets, hbs_variant_sets + hbs_variant_set_count);
    return all;
  }();
  return sets;
}

struct Signed {
  hbs_status status;
  Bytes bytes;
};

// A copy is a second device with the same flash.
class Device {
 public:
  // The default sectors hold three indices each.
  explicit Device(const hbs_key_spec& kind, std::uint32_t sector_size = 160,
                  std::uint32_t journal_sectors = 2)
      : spec{kind},
        sizes{sizes_of(kind, sector_size, journal_sectors)},
        seed{pattern(sizes.seed)},
        flash{sizes.flash, sector_size, journal_sectors} {}

  hbs_signer signer() {
    current = this;
    return {flash.callbacks(), &options, backend,
            [](void*) {
              ++current->leaves;
              return !current->after_leaf || current->after_leaf();
            },
            single_keygen_pass};
  }

  hbs_status keygen() {
    const hbs_signer with = signer();
    Bytes workspace(sizes.signature);
    return hbs_sign_keygen(&with, &spec, seed.data(), seed.size(), workspace.data(),
                           workspace.size());
  }

  hbs_status state(hbs_key_state& out) {
    const hbs_signer with = signer();
    return hbs_sign_state(&with, &out);
  }

  hbs_key_state state() {
    hbs_key_state out;
    REQUIRE(state(out) == HBS_READY);
    return out;
  }

  Bytes public_key() {
    const hbs_key_state now = state();
    return {now.public_key, now.public_key + now.public_key_size};
  }

  hbs_status destroy() {
    const hbs_signer with = signer();
    return hbs_sign_destroy(&with);
  }

  Signed sign(const Bytes& message = pattern(20)) {
    const hbs_signer with = signer();
    Signed out{0, Bytes(sizes.signature, 0x77)};
    std::size_t size = 1;
    out.status =
        hbs_sign(&with, message.data(), message.size(), out.bytes.data(), out.bytes.size(), &size);
    if (out.status == HBS_READY ? size != sizes.signature
                                : size != 0 || out.bytes != Bytes(sizes.signature)) {
      FAIL("a wrong size, or a failure that left bytes behind");
    }
    return out;
  }

  // Every signature of a key that nothing disturbs, on the default message.
  std::vector<Bytes> whole_life() const {
    Device fresh{spec};
    fresh.single_keygen_pass = true;
    std::vector<Bytes> all;
    REQUIRE(fresh.keygen() == HBS_READY);
    for (Signed made = fresh.sign(); made.status == HBS_READY; made = fresh.sign()) {
      all.push_back(made.bytes);
    }
    REQUIRE(all.size() == toy_capacity);
    return all;
  }

  hbs_key_spec spec;
  hbs_options options = default_options();
  hbs_sizes sizes;
  Bytes seed;
  NorFlash flash;
  const hbs_sign_backend* backend = nullptr;
  std::function<bool()> after_leaf;
  bool single_keygen_pass = false;
  std::uint64_t leaves = 0;

 private:
  static hbs_options default_options() {
    return {kernels::hashing_backend(), extra_sets().data(), extra_sets().size()};
  }

  static hbs_sizes sizes_of(const hbs_key_spec& kind, std::uint32_t sector_size,
                            std::uint32_t journal_sectors) {
    const hbs_options with = default_options();
    hbs_signer geometry{};
    geometry.flash = NorFlash{0, sector_size, journal_sectors}.callbacks();
    geometry.options = &with;
    hbs_sizes out;
    REQUIRE(hbs_sign_sizes(&geometry, &kind, &out) == HBS_READY);
    return out;
  }

  static inline Device* current = nullptr;
};

// The index of `signature` in a whole life, or the capacity if it is not there.
inline std::uint64_t index_in(const std::vector<Bytes>& life, const Bytes& signature) {
  return static_cast<std::uint64_t>(std::ranges::find(life, signature) - life.begin());
}

}  // namespace hbsign::test

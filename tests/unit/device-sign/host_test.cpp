// The device's keys and signatures against the host signer's.
#include "tests/unit/device-sign/device.hpp"

namespace hbsign::test {
namespace {

hbs_key_spec spec_of(const sign::ParameterSet& set, std::uint8_t cache_height) {
  const bool hss = set.at(0).scheme == HBS_LMS;
  hbs_key_spec spec{hss ? hbs_scheme{HBS_HSS} : set.at(0).scheme, cache_height, {}};
  for (unsigned level = 0; level < (hss ? set.levels() : 1); ++level) {
    spec.sets[level] = {set.at(level).type, set.at(level).ots_type};
  }
  return spec;
}

void compare(const std::string& name, std::uint8_t cache_height, std::uint64_t signatures) {
  INFO(name);
  sign::TestKey host{name};
  Device device{spec_of(host.key.parameters, cache_height), 512};
  device.single_keygen_pass = true;
  REQUIRE(device.keygen() == HBS_READY);
  REQUIRE(device.public_key() == host.key.public_key.bytes);
  for (std::uint64_t index = 0; index < signatures; ++index) {
    const Bytes message = pattern(index * 13 % 150, static_cast<unsigned>(index));
    REQUIRE((device.sign(message).bytes == host.sign(index, message).bytes));
  }
}

TEST_CASE("a device signs the host's bytes at every index and cache height", "[host]") {
  for (const std::uint8_t height : std::initializer_list<std::uint8_t>{0, 1, 3, 5, 9}) {
    compare("5/1", height, sanitized && height > 1 ? 3 : 32);
  }
}

TEST_CASE("a device signs the host's bytes across tree boundaries", "[host]") {
  compare("5/2,5/1", 1, 66);
  compare("5/1,5/2,5/1,5/1,5/1,5/1,5/1,5/1", 0, 2);
  compare("XMSS_SIMPLE_PRE-SHA256-H10-D2", 0, 34);
  if (sanitized) return;
  compare("10/1,5/2", 2, 34);
  compare("XMSSMT-SHA2_20/4_256", 0, 2);
}

TEST_CASE("a device signs the host's bytes with each hash and design", "[host]") {
  const std::string shake = "LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W1";
  compare(shake + "," + shake, 0, 2);
  if (sanitized) return;
  for (const char* name : {"LMS_W8-SHA256-H5", "LMS_W4-GIMLI-H5", "XMSS_ROBUST-SHAKE256-H5",
                           "XMSS_SIMPLE-KECCAK800_22-H5", "XMSS_SIMPLE_PRE-KECCAK800_12-H5"}) {
    compare(name, 0, 2);
  }
}

TEST_CASE("a device signs the host's bytes with every variant, and at a third level's boundary",
          "[.slow]") {
  compare("5/1,5/1,5/1", 0, 1026);
  for (const auto& set : sign::ParameterSet::experimental_sets()) {
    if (set.height(0) == 5) compare(set.name(), 1, 2);
  }
}

}  // namespace
}  // namespace hbsign::test

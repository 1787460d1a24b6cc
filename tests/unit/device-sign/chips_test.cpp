// Flash that is not plain NOR. On each kind the signer works, or makes no key.
#include "tests/unit/device-sign/device.hpp"

namespace hbsign::test {
namespace {

Device on_chip(Chip chip, const hbs_key_spec& spec = toy_lms) {
  Device device{spec, chip == Chip::rewrites_pages ? 4096U : 160U, 3};
  device.flash.chip = chip;
  device.flash.write_once = chip == Chip::refuses_second_program;
  if (chip == Chip::rewrites_pages) device.flash.program_size = 512;
  return device;
}

void require_no_key(Device& device, hbs_status failure) {
  REQUIRE(device.keygen() == failure);
  CHECK(device.leaves == 0);
  CHECK_FALSE(device.flash.contains(device.seed.data(), device.seed.size()));
  CHECK(device.sign().status == (failure == HBS_MISUSED ? HBS_MISUSED : HBS_NO_KEY));
}

TEST_CASE("flash whose erased cells do not read as blank gets no key", "[chips]") {
  Device device = on_chip(GENERATE(Chip::erases_to_zeros, Chip::blank_reads_as_zeros));
  device.flash.write_once = GENERATE(false, true);
  require_no_key(device, HBS_FLASH_FAILED);
}

TEST_CASE("a chip that forbids a second programming gets a key only if the flash says so",
          "[chips]") {
  Device device = on_chip(GENERATE(Chip::refuses_second_program, Chip::spoils_second_program));
  device.flash.write_once = false;
  require_no_key(device, HBS_FLASH_FAILED);
  device.flash.write_once = true;
  REQUIRE(device.keygen() == HBS_READY);
  for (const Bytes& expected : device.whole_life()) REQUIRE((device.sign().bytes == expected));
}

TEST_CASE("flash that does not state its programming size gets no key", "[chips]") {
  Device device = on_chip(Chip::rewrites_pages);
  device.flash.program_size = 0;
  require_no_key(device, HBS_MISUSED);
}

TEST_CASE("flash that cannot program an entry again gets no key with two journal sectors",
          "[chips]") {
  Device device{toy_lms, 4096, 2};
  device.flash.write_once = GENERATE(false, true);
  device.flash.program_size = device.flash.write_once ? 8 : 512;
  CHECK(device.keygen() == HBS_MISUSED);
  CHECK(device.flash.changes == 0);
}

TEST_CASE("a key is neither used nor replaced with another size of page", "[chips]") {
  for (const auto& [before, after] : {std::pair{4U, 512U}, {512U, 4U}, {512U, 256U}}) {
    Device device = on_chip(Chip::rewrites_pages);
    device.flash.program_size = before;
    REQUIRE(device.keygen() == HBS_READY);
    for (int signatures = 0; signatures < 8; ++signatures) {
      Device changed = device;
      changed.flash.program_size = after;
      REQUIRE(changed.sign().status == HBS_DAMAGED);
      REQUIRE(changed.keygen() == HBS_KEY_EXISTS);
      REQUIRE(device.sign().status == HBS_READY);
    }
  }
}

// Cuts the power at each change of each signature. Gives the indices that then signed again.
unsigned reuses_after_one_cut(Device device) {
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  unsigned reuses = 0;
  for (std::uint64_t index = 0; index + 2 < toy_capacity; ++index) {
    Device whole = device;
    REQUIRE((whole.sign().bytes == life[index]));
    for (std::uint64_t cut = 0; cut < whole.flash.changes - device.flash.changes; ++cut) {
      for (const Tear tear : {Tear::complete, Tear::some_weak}) {
        Device torn = device;
        torn.flash.cut_after(cut, tear);
        REQUIRE(torn.sign().status == HBS_FLASH_FAILED);
        torn.flash.restart(Mood::erased);
        const std::uint64_t next = index_in(life, torn.sign().bytes);
        reuses += next < index;
        if (device.flash.program_size == 512) REQUIRE(next <= index + 1);
      }
    }
    device = whole;
  }
  return reuses;
}

TEST_CASE("a driver that rewrites whole pages repeats no index after a cut", "[chips]") {
  Device device = on_chip(Chip::rewrites_pages);
  CHECK(reuses_after_one_cut(device) == 0);
  if (!sanitized) CHECK(reuses_after_one_cut(on_chip(Chip::rewrites_pages, toy_xmssmt)) == 0);

  device.flash.page_size = 128;  // The model shows the fault when the flash misstates its pages.
  device.flash.program_size = 4;
  CHECK(reuses_after_one_cut(device) > 0);
}

TEST_CASE("a key whose last entries were cut does not vanish once it is reported", "[chips]") {
  const Device fresh = on_chip(GENERATE(Chip::refuses_second_program, Chip::rewrites_pages));
  Device whole = fresh;
  REQUIRE(whole.keygen() == HBS_READY);
  unsigned reported = 0;
  for (std::uint64_t cut = whole.flash.changes - 4; cut < whole.flash.changes; ++cut) {
    Device torn = fresh;
    torn.flash.cut_after(cut, Tear::all_weak);
    REQUIRE(torn.keygen() == HBS_FLASH_FAILED);
    torn.flash.restart(Mood::programmed);
    hbs_key_state state;
    if (torn.state(state) == HBS_NO_KEY) continue;
    ++reported;
    torn.flash.restart(Mood::erased);
    REQUIRE(torn.state().next_index <= 1);
    REQUIRE(torn.sign().status == HBS_READY);
  }
  CHECK(reported >= 2);
}

}  // namespace
}  // namespace hbsign::test

// Power fails at every program and erase of a key's life.
#include "tests/unit/device-sign/device.hpp"

namespace hbsign::test {
namespace {

// Keys with links take longer, and get every tear only in a long campaign.
bool is_tried(const Device& device, Tear tear) {
  if (sanitized) return tear == Tear::all_weak && device.spec.scheme != HBS_XMSSMT;
  return device.spec.scheme == HBS_LMS || campaign_rounds() > 1 || tear == Tear::all_weak ||
         tear == Tear::scribbled;
}

// Calls `then` with a copy of `device` for each way in which power can fail during `action`, and
// for each way in which the torn bits may first read.
template <typename Action, typename Then>
void for_each_cut(const Device& device, Action action, Then then) {
  Device whole = device;
  REQUIRE(action(whole) == HBS_READY);
  for (std::uint64_t cut = 0; cut < whole.flash.changes - device.flash.changes; ++cut) {
    for (const Tear tear : tears) {
      if (!is_tried(device, tear)) continue;
      INFO("cut " << cut << ", tear " << static_cast<int>(tear));
      Device torn = device;
      torn.flash.random.seed(cut);
      torn.flash.cut_after(cut, tear);
      REQUIRE(action(torn) == HBS_FLASH_FAILED);
      for (const Mood mood : {Mood::programmed, Mood::erased}) {
        Device restarted = torn;
        restarted.flash.restart(mood);
        then(restarted);
        if (tear == Tear::untouched || tear == Tear::some_changed || tear == Tear::complete) break;
      }
    }
  }
}

// Signs until the key is used up, restarting in another mood each time. Every signature is the one
// that an undisturbed key makes, and the indices rise from `first`, or the one after, to the last.
void use_up(Device& device, const std::vector<Bytes>& life, std::uint64_t first) {
  std::vector<std::uint64_t> indices;
  Signed made = device.sign();
  for (; made.status == HBS_READY; made = device.sign()) {
    indices.push_back(index_in(life, made.bytes));
    REQUIRE(indices.size() <= toy_capacity);
    device.flash.restart(moods.at(device.flash.random() % moods.size()));
  }
  std::vector<std::uint64_t> expected;
  const bool wasted = indices.empty() || indices[0] != first;
  for (std::uint64_t index = first + wasted; index < toy_capacity; ++index)
    expected.push_back(index);
  REQUIRE(indices == expected);
  REQUIRE(made.status == HBS_EXHAUSTED);
}

TEST_CASE("a cut while signing wastes at most one index, and the rest all sign", "[power]") {
  for (const hbs_key_spec& spec : {toy_lms, toy_hss, toy_xmssmt}) {
    Device device{spec};
    const std::vector<Bytes> life = device.whole_life();
    REQUIRE(device.keygen() == HBS_READY);
    for (std::uint64_t index = 0; index < toy_capacity; ++index) {
      INFO("scheme " << int{spec.scheme} << ", index " << index);
      for_each_cut(
          device, [](Device& on) { return on.sign().status; },
          [&](Device& restarted) { use_up(restarted, life, index); });
      REQUIRE(device.sign().status == HBS_READY);
    }
  }
}

TEST_CASE("a cut while making a key leaves none, or one that never vanishes", "[power]") {
  for (const hbs_key_spec& spec : {toy_lms, toy_hss}) {
    const Device device{spec};
    const std::vector<Bytes> life = device.whole_life();
    for_each_cut(
        device, [](Device& on) { return on.keygen(); },
        [&](Device& restarted) {
          hbs_key_state state;
          const hbs_status found = restarted.state(state);
          REQUIRE((found == HBS_NO_KEY ? restarted.keygen() : found) == HBS_READY);
          restarted.flash.restart(Mood::erased);
          REQUIRE(restarted.state().next_index == 0);
          use_up(restarted, life, 0);
        });
  }
}

TEST_CASE("a key whose opening was cut, and then its retry, does not vanish once it is reported",
          "[power]") {
  Device torn{toy_lms}, whole = torn;
  REQUIRE(whole.keygen() == HBS_READY);
  torn.flash.cut_after(whole.flash.changes - 2, Tear::all_weak);
  REQUIRE(torn.keygen() == HBS_FLASH_FAILED);
  torn.flash.restart(Mood::erased);
  unsigned reported = 0;
  for_each_cut(
      torn, [](Device& on) { return on.keygen(); },
      [&](Device& restarted) {
        hbs_key_state state;
        if (restarted.state(state) != HBS_READY) return;
        ++reported;
        restarted.flash.restart(Mood::erased);
        REQUIRE(restarted.state().next_index == 0);
      });
  CHECK(reported > 0);
}

TEST_CASE("a cut while rebuilding a cache loses nothing", "[power]") {
  Device device{toy_lms};
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  device.flash.erase(device.sizes.flash - 6 * 160);  // The cache's first sector.
  device.leaves = 0;
  for_each_cut(
      device, [](Device& on) { return on.sign().status; },
      [&](Device& restarted) { use_up(restarted, life, 0); });
  REQUIRE(device.sign().status == HBS_READY);
  REQUIRE(device.leaves == 16);
}

TEST_CASE("a cut while destroying a key never brings an index back", "[power]") {
  Device device{toy_hss};
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  for (int i = 0; i < 5; ++i) REQUIRE(device.sign().status == HBS_READY);
  for_each_cut(
      device, [](Device& on) { return on.destroy(); },
      [&](Device& restarted) {
        const Signed made = restarted.sign();
        REQUIRE((made.status != HBS_READY || made.bytes == life[5]));
        REQUIRE(restarted.destroy() == HBS_READY);
        REQUIRE(!restarted.flash.contains(restarted.seed.data(), restarted.seed.size()));
        restarted.seed = pattern(restarted.seed.size(), 1);  // The old key's link must not serve.
        REQUIRE(restarted.keygen() == HBS_READY);
        REQUIRE(restarted.sign().status == HBS_READY);
      });
}

TEST_CASE("a key is destroyed, seed first, whatever journal the firmware now names", "[power]") {
  Device device{toy_lms, 160, 4};
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  for (int i = 0; i < 8; ++i) REQUIRE(device.sign().status == HBS_READY);
  for (const std::uint32_t sectors : {2U, 9U}) {
    const auto destroy = [&](Device& on) {
      hbs_signer signer = on.signer();
      signer.flash.journal_sectors = sectors;
      return hbs_sign_destroy(&signer);
    };
    for_each_cut(device, destroy, [&](Device& restarted) {
      const Signed made = restarted.sign();
      REQUIRE((made.status != HBS_READY || made.bytes == life[8]));
      REQUIRE(destroy(restarted) == HBS_READY);
      REQUIRE(!restarted.flash.contains(restarted.seed.data(), restarted.seed.size()));
      REQUIRE(restarted.sign().status == HBS_NO_KEY);
    });
  }
}

TEST_CASE("cut after cut, a key gives no index twice and is not lost", "[power]") {
  for (const hbs_key_spec& spec : {toy_lms, toy_hss, toy_xmssmt}) {
    Device fresh{spec};
    const std::vector<Bytes> life = fresh.whole_life();
    REQUIRE(fresh.keygen() == HBS_READY);
    for (unsigned round = 0; round < (sanitized ? 3 : 40) * campaign_rounds(); ++round) {
      INFO("scheme " << int{spec.scheme} << ", round " << round);
      Device device = fresh;
      auto& random = device.flash.random;
      random.seed(round);
      std::uint64_t lowest = 0;
      for (hbs_status status = HBS_READY; status != HBS_EXHAUSTED;) {
        device.flash.restart(moods.at(random() % moods.size()));
        device.flash.cut_after(random() % (random() % 2 ? 6 : 90),
                               tears.at(random() % tears.size()));
        const Signed made = device.sign();
        status = made.status;
        REQUIRE((status == HBS_READY || status == HBS_EXHAUSTED || !device.flash.has_power()));
        if (status != HBS_READY) continue;
        const std::uint64_t index = index_in(life, made.bytes);
        REQUIRE((index >= lowest && index < toy_capacity));
        lowest = index + 1;
      }
    }
  }
}

TEST_CASE("an index is spent for good before its one-time key is derived", "[power]") {
  Device device{toy_lms};
  REQUIRE(device.keygen() == HBS_READY);
  struct Watch {
    Device& device;
    std::vector<std::pair<std::uint32_t, Device>> seen;
  } watch{device, {}};
  const hbs_sign_backend backend{
      &watch,
      [](void* context, hbs_engine*, const hbs_secret*, std::uint32_t leaf, std::uint8_t*) {
        Watch& self = *static_cast<Watch*>(context);
        self.seen.emplace_back(leaf, self.device);
        return HBS_DECLINED;
      },
      nullptr, nullptr};
  device.backend = &backend;
  while (device.sign().status == HBS_READY) continue;
  REQUIRE(watch.seen.size() == toy_capacity);
  for (auto& [leaf, then] : watch.seen) REQUIRE(then.state().next_index == leaf + 1);
}

}  // namespace
}  // namespace hbsign::test

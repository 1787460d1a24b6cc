// Flash that rots or fails, and hashing that goes wrong.
#include "hbs/backend.h"
#include "tests/unit/device-sign/device.hpp"

namespace hbsign::test {
namespace {

TEST_CASE("damage to the key is refused, and damage to a cache or a link is mended", "[damage]") {
  Device device{toy_hss};
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  REQUIRE(device.sign().status == HBS_READY);
  const std::uint32_t key = 2 * 160, key_end = key + 7 * HBS_FLASH_CELL;
  for (std::uint32_t offset = key; offset < device.sizes.flash; offset += HBS_FLASH_CELL) {
    INFO(offset);
    Device rotten = device;
    rotten.flash.flip_bit(offset, 9);
    if (offset < key_end) {
      REQUIRE(rotten.sign().status == HBS_DAMAGED);
      REQUIRE(rotten.keygen() == HBS_KEY_EXISTS);
      continue;
    }
    for (std::uint64_t index = 1; index < toy_capacity; ++index) {
      REQUIRE((rotten.sign().bytes == life[index]));
    }
  }
}

TEST_CASE("a failed read is never taken for an empty or a damaged flash", "[damage]") {
  Device device{toy_hss};
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  REQUIRE(device.sign().status == HBS_READY);
  Device whole = device;
  REQUIRE(whole.sign().status == HBS_READY);
  for (std::uint64_t read = device.flash.reads; read < whole.flash.reads; ++read) {
    Device failing = device;
    failing.flash.failing_read = read;
    Device making = failing;
    REQUIRE(making.keygen() != HBS_READY);
    REQUIRE(making.flash.changes == device.flash.changes);
    REQUIRE(failing.sign().status == HBS_FLASH_FAILED);
    REQUIRE(failing.flash.erases == device.flash.erases);
    REQUIRE(index_in(life, failing.sign().bytes) - 1 <= 1);
  }
}

TEST_CASE("a key is not reported as destroyed by a chip that ignores erases", "[damage]") {
  Device device{toy_lms};
  REQUIRE(device.keygen() == HBS_READY);
  device.flash.obeys_erases = false;
  CHECK(device.destroy() == HBS_FLASH_FAILED);
  device.flash.obeys_erases = true;
  CHECK(device.destroy() == HBS_READY);
  CHECK_FALSE(device.flash.contains(device.seed.data(), device.seed.size()));
}

TEST_CASE("a journal that never reads the same twice ends the call", "[damage]") {
  hbs_key_spec spec = toy_lms;
  spec.cache_height = 1;  // One leaf for each reading.
  Device device{spec};
  REQUIRE(device.keygen() == HBS_READY);
  device.leaves = 0;
  device.after_leaf = [&] {
    device.flash.flip_bit(160 + HBS_FLASH_CELL, 0);  // The cell of index 0.
    return device.leaves < 1000;
  };
  CHECK(device.sign().status == HBS_FLASH_FAILED);
}

// Does all hashing itself, and gets one digest wrong or reports one failure.
struct FaultyHash {
  std::uint64_t count = 0;
  std::optional<std::uint64_t> wrong;
  hbs_status answer = HBS_READY;

  hbs_backend table() {
    hbs_backend out{};
    out.context = this;
    out.begin = [](void*, hbs_engine*, hbs_stream* stream) {
      hbs_sha256.init(&stream->state);
      return HBS_READY;
    };
    out.absorb = [](void*, hbs_engine*, hbs_stream* stream, const std::uint8_t* data,
                    std::size_t size) {
      hbs_sha256.update(&stream->state, data, size);
      return HBS_READY;
    };
    out.finish = [](void* context, hbs_engine* engine, hbs_stream* stream, std::uint8_t* digest) {
      FaultyHash& self = *static_cast<FaultyHash*>(context);
      hbs_sha256.finish(&stream->state, digest, engine->tree.params.n);
      if (self.wrong != self.count++) return HBS_READY;
      digest[0] ^= 1;
      return self.answer;
    };
    return out;
  }
};

// The first and last hashes of a signature, and those between its leaves, are all tried.
TEST_CASE("no wrong or failed hash puts a second signature of a link in flash or in the open",
          "[damage]") {
  Device device{toy_hss};
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  FaultyHash hash;
  const hbs_backend backend = hash.table();
  Device whole = device;
  std::vector<std::uint64_t> landmarks{0};
  whole.options.backend = &backend;
  whole.after_leaf = [&] { return landmarks.push_back(hash.count), true; };
  REQUIRE(whole.sign().status == HBS_READY);

  const std::size_t link_size = 4 + 8 + 16 + 68 * 16 + 4 + 2 * 16 + 8 + 16 + 16;
  const std::uint64_t hashes = hash.count;
  unsigned refused = 0;
  for (std::uint64_t wrong = 0; wrong < hashes; ++wrong) {
    const bool near = std::ranges::any_of(landmarks, [&](auto at) { return wrong + 3 - at < 15; });
    if (campaign_rounds() == 1 && wrong % (sanitized ? 211 : 29) != 0 && (sanitized || !near))
      continue;
    for (const hbs_status answer : {HBS_READY, HBS_HASH_FAILED}) {
      INFO("hash " << wrong);
      Device faulty = device;
      faulty.options.backend = &backend;
      hash = {0, wrong, answer};
      const Signed made = faulty.sign();
      refused += made.status == HBS_INVALID;
      if (answer == HBS_HASH_FAILED) REQUIRE(made.status == HBS_HASH_FAILED);
      if (made.status == HBS_READY) {  // Its own randomizer may differ, and does no harm.
        REQUIRE(std::equal(made.bytes.data(), made.bytes.data() + link_size, life[0].data()));
        const Bytes key = faulty.public_key(), message = pattern(20);
        const hbs_key trusted{HBS_HSS, key.data(), key.size()};
        REQUIRE(hbs_verify(&trusted, message.data(), message.size(), made.bytes.data(),
                           made.bytes.size(), &device.options)
                    .status == HBS_VALID);
      }
      faulty.options = device.options;
      REQUIRE(index_in(life, faulty.sign().bytes) <= 1);
    }
  }
  CHECK(refused > 10);
}

TEST_CASE("a wrong hash in key generation gives no key", "[damage]") {
  FaultyHash hash;
  const hbs_backend backend = hash.table();
  Device fresh{toy_hss};
  const std::vector<Bytes> life = fresh.whole_life();
  fresh.options.backend = &backend;
  REQUIRE(Device{fresh}.keygen() == HBS_READY);
  const std::uint64_t hashes = hash.count;
  for (std::uint64_t wrong = 0; wrong < hashes; ++wrong) {
    if (wrong % (sanitized ? 211 : 29) != 0 && (wrong + 4) % (hashes / 2) > 4) continue;
    INFO("hash " << wrong);
    Device faulty = fresh;
    hash = {0, wrong, HBS_READY};
    REQUIRE(faulty.keygen() == HBS_INVALID);
    REQUIRE(faulty.sign().status == HBS_NO_KEY);
    REQUIRE(faulty.keygen() == HBS_READY);
    if (wrong == 0) REQUIRE((faulty.sign().bytes == life[0]));
  }
}

TEST_CASE("a signature made while a tree is being built keeps its index to itself", "[damage]") {
  hbs_key_spec spec = toy_lms;
  spec.cache_height = 2;
  Device device{spec};
  const std::vector<Bytes> life = device.whole_life();
  REQUIRE(device.keygen() == HBS_READY);
  std::optional<Signed> inner;
  device.after_leaf = [&] {
    if (inner) return true;
    inner.emplace();
    inner = device.sign();
    return true;
  };
  CHECK((device.sign().bytes == life[1]));
  CHECK((inner->bytes == life[0]));
}

}  // namespace
}  // namespace hbsign::test

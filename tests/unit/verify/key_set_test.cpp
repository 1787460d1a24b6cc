#include "hbs/key_set.h"

#include "tests/unit/verify/slot.hpp"

namespace hbsign::test {
namespace {

// A set of 32 keys of the signer's parameters, none of which has signed anything yet.
struct Fleet {
  std::vector<Bytes> bytes;
  std::vector<hbs_key> keys;
  std::uint32_t revoked = 0;
  hbs_image_signer signer{};

  explicit Fleet(const Slot& slot) : bytes(HBS_MAX_KEYS, slot.public_key) {
    for (Bytes& key : bytes) {
      key.back() ^= static_cast<std::uint8_t>(keys.size() + 1);
      keys.push_back({HBS_LMS, key.data(), key.size()});
    }
  }

  void hold(std::size_t index, const Bytes& key) {
    bytes[index] = key;
    keys[index] = {HBS_LMS, bytes[index].data(), key.size()};
  }

  void fuse(std::size_t index, const Bytes& key) {
    bytes[index] = libcrypto_sha256(key);
    keys[index] = HBS_KEY_BY_HASH(HBS_LMS, bytes[index].data());
  }

  hbs_status verify(Slot& slot) {
    const hbs_image_request request = slot.request();
    const hbs_key_set set{keys.data(), static_cast<std::uint32_t>(keys.size()), revoked};
    hbs_verifier verifier;
    const hbs_status status =
        hbs_image_verify_keys(&verifier, &request, &set, &slot.info, &signer).status;
    CHECK(hbs_verify_check(&verifier).status == status);
    if (status != HBS_VALID && status != HBS_ROLLED_BACK) {
      CHECK(signer.index == HBS_NO_SIGNER);
      CHECK(slot.info.signed_size == 0);
    }
    return status;
  }
};

Slot slot_with(const Bytes& entries, hbs_image_format format = HBS_FORMAT_IMAGE) {
  return signed_slot(format, usual_protected_area(), {}, entries);
}

void spoil_key_hash(Slot& slot) { slot.bytes[slot.bytes.size() - slot.signature.size() - 5] ^= 1; }

TEST_CASE("any key of a set signs, at the cost of one verification, until it is revoked",
          "[keys]") {
  Slot slot = signed_slot(EACH_FORMAT);
  const std::uint32_t index = GENERATE(0U, 17U, 31U);
  Fleet fleet{slot};
  fleet.hold(index, slot.public_key);
  CHECK(fleet.verify(slot) == HBS_VALID);
  CHECK(fleet.signer.index == index);
  CHECK(slot.reads[kHeaderSize] == 1);
  CHECK(slot.info.security_counter == 7);

  fleet.revoked = ~(1U << index);
  CHECK(fleet.verify(slot) == HBS_VALID);
  fleet.revoked = 1U << index | 0x7ffefffe;  // Other keys remain, to be tried in vain.
  CHECK(fleet.verify(slot) == HBS_INVALID);
}

TEST_CASE("an image that names no key, or the wrong one, only takes longer", "[keys]") {
  Slot slot = signed_slot(HBS_FORMAT_IMAGE);
  Fleet fleet{slot};
  fleet.keys.resize(4);
  fleet.hold(2, slot.public_key);
  slot = slot_with(tlv(0x01, libcrypto_sha256(fleet.bytes[3])));
  spoil_key_hash(slot);
  CHECK(fleet.verify(slot) == HBS_VALID);
  CHECK(fleet.signer.index == 2);
  CHECK(slot.reads[kHeaderSize] == 4);

  slot.bytes[kHeaderSize] ^= 1;
  CHECK(fleet.verify(slot) == HBS_INVALID);
  CHECK(slot.reads[kHeaderSize] == 4);
}

TEST_CASE("a key that is known by its hash signs only if the image carries it", "[keys]") {
  const hbs_image_format format = EACH_FORMAT;
  Slot slot = signed_slot(format);
  const Bytes key = slot.public_key;
  Fleet fleet{slot};
  fleet.keys.resize(2);
  fleet.fuse(1, key);
  CHECK(fleet.verify(slot) == HBS_INVALID);

  const Bytes others = joined({tlv(0x02, {}), tlv(0x02, Bytes(400)), tlv(0x02, fleet.bytes[0])});
  slot = slot_with(joined({others, tlv(0x02, key), others}), format);
  CHECK(fleet.verify(slot) == HBS_VALID);
  CHECK(fleet.signer.index == 1);
  slot.mapped = true;
  CHECK(fleet.verify(slot) == HBS_VALID);
  fleet.revoked = 2;
  CHECK(fleet.verify(slot) == HBS_INVALID);

  fleet.revoked = 0;
  fleet.bytes[1][31] ^= 1;
  CHECK(fleet.verify(slot) == HBS_INVALID);
}

TEST_CASE("naming a fused hash does not vouch for another key in the image", "[keys]") {
  Slot slot = signed_slot(HBS_FORMAT_IMAGE);
  Fleet fleet{slot};
  fleet.keys.resize(1);
  fleet.fuse(0, fleet.bytes[1]);
  const Bytes name = tlv(0x01, fleet.bytes[0]);
  slot = slot_with(joined({name, tlv(0x02, slot.public_key), name}));
  CHECK(fleet.verify(slot) == HBS_INVALID);
}

TEST_CASE("a set says why it refuses", "[keys]") {
  Slot slot = signed_slot(HBS_FORMAT_IMAGE);
  Fleet fleet{slot};
  fleet.hold(1, slot.public_key);
  fleet.keys.push_back(fleet.keys[0]);
  CHECK(fleet.verify(slot) == HBS_BAD_KEY);
  fleet.keys.resize(2);

  slot.minimum = 8;
  CHECK(fleet.verify(slot) == HBS_ROLLED_BACK);
  CHECK(fleet.signer.index == 1);
  for (slot.failing_call = slot.calls; slot.failing_call-- > 0;) {
    CHECK(fleet.verify(slot) == HBS_READ_FAILED);
  }
  slot.signature.pop_back();
  CHECK(fleet.verify(slot) == HBS_TOO_LARGE);
  slot.bytes.pop_back();
  CHECK(fleet.verify(slot) == HBS_MALFORMED);
  fleet.keys.clear();
  CHECK(fleet.verify(slot) == HBS_INVALID);
}

TEST_CASE("a spare key that this build cannot use does not stop the others", "[keys]") {
  Slot slot = signed_slot(HBS_FORMAT_IMAGE);
  spoil_key_hash(slot);
  Fleet fleet{slot};
  fleet.keys.resize(2);
  fleet.hold(0, Bytes(56, 0xee));
  CHECK(fleet.verify(slot) == HBS_UNSUPPORTED);
  fleet.hold(1, slot.public_key);
  CHECK(fleet.verify(slot) == HBS_VALID);
}

}  // namespace
}  // namespace hbsign::test

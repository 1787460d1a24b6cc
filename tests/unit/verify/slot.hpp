// Images that the model signs, in a slot that the verifier reads.
#pragma once

#include "hbs/image.h"
#include "tests/unit/support/catch.hpp"
#include "tests/unit/verify/lms_model.hpp"

namespace hbsign::test {

constexpr ModelTree kImageTree{5, 2, 6};
constexpr std::size_t kHeaderSize = 48;
constexpr std::size_t kBodySize = 150;

inline Bytes little(std::uint64_t value, std::size_t width) {
  Bytes out;
  for (; out.size() < width; value >>= 8) out.push_back(static_cast<std::uint8_t>(value));
  return out;
}

inline Bytes joined(std::initializer_list<Bytes> parts) {
  Bytes out;
  for (const Bytes& part : parts) append(out, part);
  return out;
}

inline Bytes tlv(unsigned type, const Bytes& value) {
  return joined({little(type, 2), little(value.size(), 2), value});
}

inline Bytes area(unsigned magic, const Bytes& entries) {
  return joined({little(magic, 2), little(4 + entries.size(), 2), entries});
}

inline Bytes header(std::uint64_t body_size, std::size_t protected_size) {
  return joined({little(0x96f3b83d, 4),
                 little(0x20100000, 4),
                 little(kHeaderSize, 2),
                 little(protected_size, 2),
                 little(body_size, 4),
                 little(0x20, 4),
                 {1, 2},
                 little(3, 2),
                 little(4, 4),
                 Bytes(kHeaderSize - 28, 0xff)});
}

inline Bytes usual_protected_area() {
  return area(0x6908, joined({tlv(0x50, little(7, 4)), tlv(0x48a0, Bytes(11, 9))}));
}

// An image in a slot that counts the reads of each byte.
struct Slot {
  Bytes bytes;
  Bytes public_key;
  std::size_t signed_size;
  hbs_image_format format;
  std::uint32_t minimum = 0;
  Bytes signature = Bytes(4460);
  Bytes chunk = Bytes(64);
  Bytes body{};
  std::vector<unsigned> reads{};
  std::size_t calls = 0;
  std::size_t failing_call = SIZE_MAX;
  hbs_image_info info{};
  bool mapped = false;

  hbs_image_source source() {
    if (mapped) return HBS_MAPPED_SOURCE(bytes.data(), bytes.size());
    reads.assign(bytes.size(), 0);
    calls = 0;
    const auto read = [](void* context, std::uint64_t offset, std::uint8_t* out, std::size_t size) {
      auto& slot = *static_cast<Slot*>(context);
      if (size == 0 || offset + size > slot.bytes.size()) FAIL_CHECK("a read outside the contract");
      for (std::size_t i = 0; i < size; i++) {
        out[i] = slot.bytes.at(offset + i);
        slot.reads[offset + i]++;
      }
      return slot.calls++ != slot.failing_call;
    };
    return {read, this, bytes.size()};
  }

  hbs_image_request request(const hbs_options* options = nullptr) {
    return {source(),
            format,
            {HBS_LMS, public_key.data(), public_key.size()},
            minimum,
            {signature.data(), signature.size()},
            {chunk.data(), chunk.size()},
            {body.empty() ? nullptr : body.data(), body.size()},
            options};
  }

  hbs_status verify(const hbs_options* options = nullptr) {
    const hbs_image_request whole = request(options);
    hbs_verifier verifier;
    const hbs_status status = hbs_image_verify(&verifier, &whole, &info).status;
    if (hbs_verify_check(&verifier).status != status) FAIL_CHECK("the verdict did not repeat");
    return status;
  }
};

inline unsigned lms_entry_type(hbs_image_format format) {
  return format == HBS_FORMAT_IMAGE ? 0x48a1 : format == HBS_FORMAT_MCUBOOT_LMS ? 0x26 : 0x100;
}

inline Slot signed_slot(hbs_image_format format,
                        const Bytes& protected_area = usual_protected_area(),
                        const Bytes& unsigned_entries = {}, const Bytes& entries_in_front = {}) {
  const Bytes covered =
      joined({header(kBodySize, protected_area.size()), Bytes(kBodySize, 0xb0), protected_area});
  const Bytes hash = libcrypto_sha256(covered);
  const bool on_hash = format != HBS_FORMAT_IMAGE;
  const SignedMessage lms = model_lms(kImageTree, on_hash ? hash : covered);
  const Bytes entries =
      joined({entries_in_front, tlv(0x10, hash), tlv(0x01, libcrypto_sha256(lms.public_key)),
              tlv(lms_entry_type(format), lms.signature), unsigned_entries});
  return {joined({covered, area(0x6907, entries)}), lms.public_key, covered.size(), format};
}

#define EACH_FORMAT \
  GENERATE(as<hbs_image_format>{}, HBS_FORMAT_IMAGE, HBS_FORMAT_MCUBOOT_LMS, HBS_FORMAT_INFINEON)

}  // namespace hbsign::test

#include "hbs/image.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "hbs/backend.h"
#include "tests/unit/verify/slot.hpp"

namespace hbsign::test {
namespace {

TEST_CASE("a good image verifies in chunks of any size, and no byte is read twice", "[image]") {
  Slot slot = signed_slot(EACH_FORMAT);
  slot.bytes.resize(slot.bytes.size() + 100, 0xff);
  for (const std::size_t size : {1U, 7U, 64U, 4096U}) {
    slot.chunk = Bytes(size);
    CHECK(slot.verify() == HBS_VALID);
    CHECK(std::ranges::max(slot.reads) == 1);
    CHECK(slot.reads.back() == 0);
  }
  CHECK(slot.info.load_address == 0x20100000);
  CHECK(slot.info.flags == 0x20);
  CHECK(slot.info.version.major == 1);
  CHECK(slot.info.version.minor == 2);
  CHECK(slot.info.version.revision == 3);
  CHECK(slot.info.version.build == 4);
  CHECK(slot.info.security_counter == 7);
  CHECK(slot.info.signed_size == slot.signed_size);
  CHECK(slot.info.tuning_counter.offset == slot.signed_size - 11);
}

TEST_CASE("the body is loaded as it was hashed, if there is room", "[image]") {
  Slot slot = signed_slot(EACH_FORMAT);
  slot.body = Bytes(kBodySize);
  CHECK(slot.verify() == HBS_VALID);
  CHECK(slot.body == Bytes(kBodySize, 0xb0));
  slot.body = Bytes(kBodySize - 1);
  CHECK(slot.verify() == HBS_TOO_LARGE);
}

TEST_CASE("a buffer too small for the signature, or no chunk, is refused", "[image]") {
  Slot slot = signed_slot(HBS_FORMAT_IMAGE);
  slot.signature = Bytes(4459);
  CHECK(slot.verify() == HBS_TOO_LARGE);
  slot = signed_slot(HBS_FORMAT_IMAGE);
  slot.chunk.clear();
  CHECK(slot.verify() == HBS_TOO_LARGE);
}

TEST_CASE("changing any signed byte is rejected, and nothing is reported", "[image]") {
  Slot slot = signed_slot(EACH_FORMAT);
  for (std::size_t i = 0; i < slot.signed_size; i++) {
    CAPTURE(i);
    slot.bytes[i] ^= 1;
    const hbs_status status = slot.verify();
    CHECK((status == HBS_INVALID || status == HBS_MALFORMED));
    CHECK(slot.info.body_size + slot.info.security_counter + slot.info.load_address == 0);
    slot.bytes[i] ^= 1;
  }
}

TEST_CASE("unsigned entries change neither the verdict nor what is reported", "[image]") {
  Slot slot = signed_slot(EACH_FORMAT, usual_protected_area(),
                          joined({tlv(0x50, little(99, 4)), tlv(0x48a1, {1}), tlv(0x26, {1})}));
  slot.bytes[slot.signed_size + 8] ^= 1;   // The image hash.
  slot.bytes[slot.signed_size + 44] ^= 1;  // The key hash.
  CHECK(slot.verify() == HBS_VALID);
  CHECK(slot.info.security_counter == 7);
}

// Entries of the signature's own type that fail in each way: empty, too large, and well formed.
Bytes bogus_signatures(hbs_image_format format) {
  const unsigned type = lms_entry_type(format);
  const Bytes of_another_message = model_lms(kImageTree, Bytes{1}).signature;
  return joined(
      {tlv(type, {}), tlv(type, Bytes(5000)), tlv(type, of_another_message), tlv(type, {1})});
}

TEST_CASE("no entry in front hides a valid signature", "[image]") {
  const hbs_image_format format = EACH_FORMAT;
  const Bytes ecdsa = joined({tlv(0x01, Bytes(32)), tlv(0x22, Bytes(71))});
  Slot slot = signed_slot(format, usual_protected_area(), bogus_signatures(format),
                          joined({ecdsa, tlv(0x48a3, {1}), bogus_signatures(format)}));
  slot.body = Bytes(kBodySize);
  CHECK(slot.verify() == HBS_VALID);
  CHECK(slot.body == Bytes(kBodySize, 0xb0));
  CHECK(slot.info.security_counter == 7);
  CHECK(slot.reads[kHeaderSize] == (format == HBS_FORMAT_IMAGE ? 2 : 1));
  slot.minimum = 8;
  CHECK(slot.verify() == HBS_ROLLED_BACK);
  slot.bytes[kHeaderSize] ^= 1;
  CHECK(slot.verify() == HBS_INVALID);
}

TEST_CASE("an area full of malformed signatures costs one reading", "[image]") {
  const hbs_image_format format = EACH_FORMAT;
  Bytes entries;
  while (entries.size() < 60000) append(entries, tlv(lms_entry_type(format), {0}));
  Slot slot = signed_slot(format, usual_protected_area(), {}, entries);
  CHECK(slot.verify() == HBS_VALID);
  CHECK(std::ranges::max(slot.reads) == 1);
}

TEST_CASE("what was read for a signature that failed is not believed", "[image]") {
  // Flash shows a counter while the first signature is tried, and the signed bytes afterwards.
  Slot slot = signed_slot(HBS_FORMAT_IMAGE, area(0x6908, tlv(0x51, little(99, 4))), {},
                          bogus_signatures(HBS_FORMAT_IMAGE));
  hbs_image_request request{};
  request.source = slot.source();
  request.source.read = [](void* context, std::uint64_t offset, std::uint8_t* out,
                           std::size_t size) {
    auto& flash = *static_cast<Slot*>(context);
    std::memcpy(out, &flash.bytes[offset], size);
    if (offset == flash.signed_size - 8 && flash.calls++ == 0) out[0] = 0x50;
    return true;
  };
  request.format = slot.format;
  request.key = {HBS_LMS, slot.public_key.data(), slot.public_key.size()};
  request.min_security_counter = 1;
  request.signature = {slot.signature.data(), slot.signature.size()};
  request.chunk = {slot.chunk.data(), slot.chunk.size()};
  hbs_verifier verifier;
  CHECK(hbs_image_verify(&verifier, &request, &slot.info).status == HBS_ROLLED_BACK);
  CHECK(slot.calls == 2);
  CHECK_FALSE(slot.info.has_security_counter);
}

TEST_CASE("parsing finds the first signature, with the key hash that stands before it", "[image]") {
  const Bytes ecdsa = joined({tlv(0x01, Bytes(32)), tlv(0x22, Bytes(71))});
  const Bytes xmss = joined({tlv(0x01, Bytes(32)), tlv(0x48a3, Bytes(71))});
  const hbs_image_format format =
      GENERATE(as<hbs_image_format>{}, HBS_FORMAT_IMAGE, HBS_FORMAT_MCUBOOT_LMS);
  for (const bool own : {true, false}) {
    Slot slot =
        signed_slot(format, usual_protected_area(), {}, own ? ecdsa : joined({ecdsa, xmss}));
    const hbs_image_source source = slot.source();
    hbs_image_trailer trailer;
    REQUIRE(hbs_image_parse(&source, &slot.info, &trailer) == HBS_READY);
    CHECK(trailer.format == (own ? format : HBS_FORMAT_IMAGE));
    CHECK(trailer.scheme == (own ? HBS_LMS : HBS_XMSS));
    CHECK(trailer.key_hash.offset == trailer.signature.offset - 36);
  }
}

TEST_CASE("a mapped image needs no buffer, and uses any that it is given", "[image]") {
  const hbs_image_format format = EACH_FORMAT;
  Slot slot = signed_slot(format, usual_protected_area(), {}, bogus_signatures(format));
  slot.mapped = true;
  slot.body = Bytes(kBodySize);
  CHECK(slot.verify() == HBS_VALID);
  CHECK(slot.body == Bytes(kBodySize, 0xb0));
  CHECK(std::ranges::equal(slot.signature, std::span{slot.bytes}.last(slot.signature.size())));

  slot.signature = slot.chunk = slot.body = {};
  CHECK(slot.verify() == HBS_VALID);
  CHECK(slot.info.security_counter == 7);
  for (std::size_t i = 0; i < slot.signed_size; i += 7) {
    slot.bytes[i] ^= 1;
    const hbs_status status = slot.verify();
    CHECK((status == HBS_INVALID || status == HBS_MALFORMED));
    slot.bytes[i] ^= 1;
  }
  for (const std::size_t size : {slot.bytes.size() - 1, slot.signed_size, std::size_t{31}}) {
    slot.bytes.resize(size);
    slot.bytes.shrink_to_fit();
    CHECK(slot.verify() == HBS_MALFORMED);
  }
}

TEST_CASE("a security counter below the minimum is refused, and a missing one is 0", "[image]") {
  const hbs_image_format format = EACH_FORMAT;
  Slot slot = signed_slot(format);
  slot.minimum = 7;
  CHECK(slot.verify() == HBS_VALID);
  slot.minimum = 8;
  CHECK(slot.verify() == HBS_ROLLED_BACK);
  CHECK(slot.info.security_counter == 7);
  slot.bytes[kHeaderSize] ^= 1;
  CHECK(slot.verify() == HBS_INVALID);

  slot = signed_slot(format, {}, tlv(0x50, little(99, 4)));
  CHECK(slot.verify() == HBS_VALID);
  CHECK_FALSE(slot.info.has_security_counter);
  slot.minimum = 1;
  CHECK(slot.verify() == HBS_ROLLED_BACK);
}

TEST_CASE("a protected area that is signed but ill-formed is malformed", "[image]") {
  const Bytes counter = tlv(0x50, little(7, 4));
  for (const Bytes& bad :
       {area(0x6908, joined({counter, counter})), area(0x6908, tlv(0x50, little(7, 2))),
        area(0x6907, counter), area(0x6908, joined({counter, {0, 0}})),
        area(0x6908, joined({little(0xa0, 2), little(1, 2)})), joined({area(0x6908, {}), counter}),
        Bytes{0x08, 0x69}}) {
    CAPTURE(to_hex(bad));
    Slot slot = signed_slot(HBS_FORMAT_IMAGE, bad);
    CHECK(slot.verify() == HBS_MALFORMED);
    hbs_image_trailer trailer;
    const hbs_image_source source = slot.source();
    CHECK(hbs_image_parse(&source, &slot.info, &trailer) == HBS_MALFORMED);
  }
}

TEST_CASE("lying lengths and every truncation are malformed", "[image]") {
  const Slot good = signed_slot(HBS_FORMAT_IMAGE);
  const std::size_t trailer = good.signed_size;
  for (const std::size_t at : {std::size_t{8}, std::size_t{10}, std::size_t{12}, std::size_t{14},
                               trailer + 2, trailer + 6, trailer + 78}) {
    for (const unsigned lie : {3U, 31U, 0x8000U, 0xffffU}) {
      CAPTURE(at, lie);
      Slot slot = good;
      std::ranges::copy(little(lie, 2), &slot.bytes[at]);
      CHECK(slot.verify() == HBS_MALFORMED);
    }
  }
  std::size_t malformed = 0;
  for (Slot slot = good; !slot.bytes.empty();) {
    slot.bytes.pop_back();
    malformed += slot.verify() == HBS_MALFORMED;
  }
  CHECK(malformed == good.bytes.size());
}

TEST_CASE("an image is verified only in the format that was asked for", "[image]") {
  Slot slot = signed_slot(HBS_FORMAT_IMAGE);
  slot.format = HBS_FORMAT_MCUBOOT_LMS;
  CHECK(slot.verify() == HBS_MALFORMED);
  std::ranges::copy(little(0x26, 2), &slot.bytes[slot.signed_size + 76]);
  CHECK(slot.verify() == HBS_INVALID);
  slot.format = 0;
  CHECK(slot.verify() == HBS_UNSUPPORTED);
}

TEST_CASE("a failure of any read is final", "[image]") {
  Slot slot = signed_slot(EACH_FORMAT);
  REQUIRE(slot.verify() == HBS_VALID);
  for (slot.failing_call = slot.calls; slot.failing_call-- > 0;) {
    CHECK(slot.verify() == HBS_READ_FAILED);
    CHECK(slot.calls == slot.failing_call + 1);
  }
}

TEST_CASE("a back end that fails while hashing the image gives no verdict of valid", "[image]") {
  Slot slot = signed_slot(EACH_FORMAT);
  hbs_backend table{};
  table.begin = [](void*, hbs_engine* engine, hbs_stream* stream) {
    engine->tree.params.hash->init(&stream->state);
    return HBS_READY;
  };
  table.absorb = [](void*, hbs_engine* engine, hbs_stream* stream, const std::uint8_t* data,
                    std::size_t size) {
    engine->tree.params.hash->update(&stream->state, data, size);
    return size == 64 ? HBS_HASH_FAILED : HBS_READY;
  };
  table.finish = [](void*, hbs_engine* engine, hbs_stream* stream, std::uint8_t* digest) {
    engine->tree.params.hash->finish(&stream->state, digest, engine->tree.params.n);
    return HBS_READY;
  };
  const hbs_options options{&table, nullptr, 0};
  CHECK(slot.verify(&options) == HBS_HASH_FAILED);
  slot.chunk = Bytes(63);
  CHECK(slot.verify(&options) == HBS_VALID);
}

TEST_CASE("parsing finds a trailer beyond 4 GiB without reading the body", "[image]") {
  struct Sparse {
    Bytes head = header(0xffffffff, usual_protected_area().size());
    Bytes tail = joined({usual_protected_area(), area(0x6907, tlv(0x48a4, Bytes(5)))});
    std::uint64_t tail_at = kHeaderSize + std::uint64_t{0xffffffff};
  } sparse;
  const auto read = [](void* context, std::uint64_t offset, std::uint8_t* out, std::size_t size) {
    const auto& image = *static_cast<const Sparse*>(context);
    for (std::size_t i = 0; i < size; i++, offset++) {
      out[i] =
          offset < image.tail_at ? image.head.at(offset) : image.tail.at(offset - image.tail_at);
    }
    return true;
  };
  const hbs_image_source source{read, &sparse, sparse.tail_at + sparse.tail.size()};
  hbs_image_info info;
  hbs_image_trailer trailer;
  REQUIRE(hbs_image_parse(&source, &info, &trailer) == HBS_READY);
  CHECK(info.security_counter == 7);
  CHECK(trailer.scheme == HBS_XMSSMT);
  CHECK(trailer.signature.offset == source.size - 5);
  CHECK(trailer.end == source.size);
}

}  // namespace
}  // namespace hbsign::test

// The two parsers that run on devices. Every buffer has exactly its size, so ASan sees any overrun.
#include <algorithm>
#include <cstring>

#include "core/sign/verification.hpp"
#include "formats/keys/public_key.hpp"
#include "hbs/image.h"
#include "hbs/inspect.h"
#include "hbs/variants.h"
#include "tests/fuzz/targets.hpp"

namespace hbsign::fuzz {
namespace {

// A byte for the size, and then that many, or as many as are left.
Bytes take_sized(ByteView& input) {
  if (input.empty()) return {};
  const Bytes taken = to_bytes(input.subspan(1, std::min<std::size_t>(input[0], input.size() - 1)));
  input = input.subspan(1 + taken.size());
  return taken;
}

hbs_image_source source_of(ByteView& bytes) {
  const auto read = [](void* context, std::uint64_t offset, std::uint8_t* out, std::size_t size) {
    const ByteView flash = *static_cast<ByteView*>(context);
    require(size != 0 && offset <= flash.size() && size <= flash.size() - offset);
    std::memcpy(out, flash.data() + offset, size);
    return true;
  };
  return {read, &bytes, bytes.size()};
}

struct SignedImage {
  PublicKey key;
  hbs_image_format format;
  Bytes bytes;
};

void check_image(ByteView input, const SignedImage& original) {
  Bytes signature(2500);
  Bytes chunk(1 + input.size() % 67);
  Bytes body(64);
  hbs_image_request request{};
  request.source = source_of(input);
  request.format = original.format;
  request.key = sign::key_view(original.key);
  request.signature = {signature.data(), signature.size()};
  request.chunk = {chunk.data(), chunk.size()};
  if (input.size() % 2 == 0) request.body = {body.data(), body.size()};

  hbs_verifier verifier;
  hbs_image_info info;
  if (hbs_image_verify(&verifier, &request, &info).status != HBS_VALID) {
    require(info.signed_size == 0);
    return;
  }
  // Each key has signed one image, so anything else that it accepts is a forgery.
  require(info.security_counter == 7 && info.signed_size <= original.bytes.size() &&
          std::memcmp(input.data(), original.bytes.data(), info.signed_size) == 0);
}

}  // namespace

// The input is a scheme's code, a sized key, a sized message, and the signature.
void signature(ByteView input) {
  if (input.empty()) return;
  const hbs_scheme scheme = input[0];
  input = input.subspan(1);
  const Bytes key_bytes = take_sized(input);
  const Bytes message = take_sized(input);
  const hbs_key key{scheme, key_bytes.data(), key_bytes.size()};
  const hbs_options options{nullptr, hbs_variant_sets, hbs_variant_set_count};

  hbs_signature_info info;
  const hbs_status form = hbs_signature_parse(&key, input.data(), input.size(), &options, &info);
  if (key_bytes.empty()) return;  // That was the form of the call that takes no key.
  const hbs_verdict verdict =
      hbs_verify(&key, message.data(), message.size(), input.data(), input.size(), &options);
  require(form == HBS_READY ? verdict.status == HBS_VALID || verdict.status == HBS_INVALID
                            : verdict.status == form);
}

void image(ByteView input) {
  static const SignedImage originals[] = {
      {sample_key("hss.pub"), HBS_FORMAT_IMAGE, sample("hss.img")},
      {sample_key("xmss.pub"), HBS_FORMAT_IMAGE, sample("xmss.img")},
      {formats::convert_for(sample_key("mcuboot.pub"), Scheme::lms, "mcuboot-lms"),
       HBS_FORMAT_MCUBOOT_LMS, sample("mcuboot.img")}};
  const hbs_image_source source = source_of(input);
  hbs_image_info info;
  hbs_image_trailer trailer;
  if (hbs_image_parse(&source, &info, &trailer) == HBS_READY) {
    require(info.signed_size < trailer.end && trailer.end <= input.size() &&
            trailer.signature.offset + trailer.signature.size <= trailer.end);
  }
  for (const SignedImage& original : originals) check_image(input, original);
}

}  // namespace hbsign::fuzz

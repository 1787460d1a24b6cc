// The images of boot loaders, as they are read and as they are given a further signature.
#include <algorithm>

#include "formats/envelope.hpp"
#include "formats/verify.hpp"
#include "tests/fuzz/targets.hpp"

namespace hbsign::fuzz {
namespace {

using formats::Format;

Bytes gather(const Stream& stream) {
  Bytes bytes;
  stream([&](ByteView piece) { append(bytes, piece); });
  return bytes;
}

formats::Container open_as(Format format, const Source& file) {
  return formats::open_container(format, file, Scheme::hss, nullptr);
}

// An image that is written with addresses is read again with the same bytes, at the address that it
// signs. Given an address, `input` is a binary.
void sign_and_read_back(ByteView input, std::optional<std::uint64_t> address, const char* type) {
  static const PublicKey key = sample_key("hss.pub");
  const Bytes signature(64, 0x5a);
  formats::EnvelopeOptions options{Format::image, key, signature.size(), false, {}};
  options.given.header_size = 32;
  options.given.output_format = type;
  options.given.hex_address = address;
  if (address) options.given.input_format = "bin";
  const MemorySource file{to_bytes(input)};
  const auto envelope = formats::make_envelope(file, options);
  const MemorySource text{gather([&](const Sink& sink) { envelope.write({}, signature, sink); })};
  try {
    const formats::Container container = open_as(Format::image, text);
    require(container.signatures.at(0).bytes == signature);
    require(gather(container.signatures.at(0).message) ==
            gather([&](const Sink& sink) { envelope.message.stream({}, sink); }));
    require(container.layout.back() == formats::Facts::value_type{"address_signed", true});
  } catch (const Error&) {
    require(false);
  }
}

}  // namespace

// An image with the original's digest would be accepted, so it must report the same facts.
void wolfboot(ByteView input) {
  static const MemorySource genuine{sample("loaders/wolfboot-lms-v1.bin")};
  static const formats::FoundSignature original = open_as(Format::wolfboot, genuine).signatures[0];
  const MemorySource file{to_bytes(input)};
  for (const formats::FoundSignature& found : open_as(Format::wolfboot, file).signatures) {
    require(gather(found.message) != gather(original.message) || found.facts == original.facts);
  }
}

// What is written carries the signature on the message, and has the input's bytes elsewhere.
void added_signature(ByteView input) {
  static const PublicKey key = sample_key("hss.pub");
  const Bytes signature(64, 0x5a);
  formats::EnvelopeOptions options{Format::image, key, signature.size(), false, {}};
  options.given.add_signature = true;
  options.given.input_format = "bin";
  const MemorySource file{to_bytes(input)};
  const auto envelope = formats::make_envelope(file, options);
  const Bytes output = gather([&](const Sink& sink) { envelope.write({}, signature, sink); });
  try {
    const MemorySource written{output};
    const formats::Container container = open_as(Format::image, written);
    const Bytes message = gather(container.signatures.back().message);
    require(container.signatures.back().bytes == signature);
    require(message == gather(envelope.message.head));

    const std::size_t end = std::get<std::uint64_t>(container.layout.front().second);
    require(output.size() == std::max(end, input.size()));
    require(std::ranges::equal(ByteView{output}.subspan(end), input.last(output.size() - end)));
  } catch (const Error&) {
    require(false);
  }
}

void intel_hex(ByteView input) { sign_and_read_back(input, std::nullopt, "hex"); }
void s_record(ByteView input) { sign_and_read_back(input, std::nullopt, "srec"); }
void elf(ByteView input) { sign_and_read_back(input, std::nullopt, "hex"); }

// The first four bytes are an address.
void hex_output(ByteView input) {
  if (input.size() > 4)
    sign_and_read_back(input.subspan(4), read_big_endian(input.first(4)), "hex");
}

}  // namespace hbsign::fuzz

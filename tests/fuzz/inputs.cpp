// What people hand to the commands: key files and the text of options.
#include "formats/envelope.hpp"
#include "formats/keys/public_key.hpp"
#include "formats/x509/certificate.hpp"
#include "tests/fuzz/targets.hpp"

namespace hbsign::fuzz {

void public_key(ByteView input) {
  std::optional<Scheme> scheme;
  if (input.size() % 5 != 4) scheme = static_cast<Scheme>(input.size() % 5);
  const PublicKey key = formats::read_public_key(input, scheme);
  require(formats::holds_key(input, key));
}

// The first byte chooses the option.
void option_text(ByteView input) {
  static const PublicKey key = sample_key("hss.pub");
  if (input.empty()) return;
  const std::string text{text_of(input.subspan(1))};
  const MemorySource firmware{Bytes{1}};
  if (input[0] == 's') formats::request_body(key, text, {});
  if (input[0] == 't') formats::parse_time(text);
  if (input[0] == 'w') {
    formats::EnvelopeOptions options{formats::Format::wolfboot, key, 2352, false, {}};
    options.given.header_size = 4096;
    options.given.image_version = text.substr(0, text.find(' '));
    options.given.tlv = {text.substr(text.find(' ') + 1)};
    formats::make_envelope(firmware, options);
  }
  if (input[0] == 'v') {
    formats::EnvelopeOptions options{formats::Format::image, key, 2352, true, {}};
    options.given.image_version = text;
    formats::make_envelope(firmware, options);
  }
}

}  // namespace hbsign::fuzz

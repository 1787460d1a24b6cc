// CMS, COSE and X.509. A changed container that still presents the original bytes to the verifier
// would be accepted, so it must report the same facts and hold the same content.
#include "core/sign/verification.hpp"
#include "formats/verify.hpp"
#include "formats/x509/certificate.hpp"
#include "tests/fuzz/targets.hpp"

namespace hbsign::fuzz {
namespace {

using formats::Format;

const PublicKey& signer() {
  static const PublicKey key = sample_key("hss.pub");
  return key;
}

const Source& content() {
  static const MemorySource source{sample("app.bin")};
  return source;
}

Bytes collect(const Stream& stream) {
  Bytes bytes;
  stream([&](ByteView piece) { append(bytes, piece); });
  return bytes;
}

class Original {
 public:
  Original(Format format, const char* name)
      : format_{format},
        found_{open(MemorySource{sample(name)}).signatures.front()},
        message_{collect(found_.message)} {}

  void compare(ByteView input) const {
    const formats::Container container = open(MemorySource{to_bytes(input)});
    require(!container.signatures.empty());
    for (const formats::FoundSignature& found : container.signatures) {
      const Bytes message = collect(found.message);
      if (found.check_content) found.check_content(signer());
      if (message != message_) continue;
      require(found.facts == found_.facts);
      require(!container.attached || collect(container.attached) == read_all(content()));
    }
  }

 private:
  formats::Container open(const Source& file) const {
    return formats::open_container(format_, file, Scheme::hss, content);
  }

  Format format_;
  formats::FoundSignature found_;
  Bytes message_;
};

}  // namespace

void cms(ByteView input) {
  static const Original original{Format::cms, "app.bin.p7s"};
  original.compare(input);
}

void cose(ByteView input) {
  static const Original original{Format::cose, "app.bin.cose"};
  original.compare(input);
}

void x509(ByteView input) {
  static const Original original{Format::x509, "hss.crt"};
  static const Bytes issuer = sample("hss.crt");
  original.compare(input);

  formats::CertificateFields fields;
  fields.serial = {1};
  require(!formats::issued_body(signer(), issuer, {.request = to_bytes(input)}, fields).empty());
}

void published(ByteView input) {
  const MemorySource file{to_bytes(input)};
  for (const formats::Published& found : formats::read_published(file, signer(), content)) {
    require(sign::signature_facts(found.key, found.signature).has_value());
    collect(found.message);
  }
}

}  // namespace hbsign::fuzz

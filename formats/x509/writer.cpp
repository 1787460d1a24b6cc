// Puts the signature on the body of a certificate, request or revocation list.
#include "formats/codec/armour.hpp"
#include "formats/x509/certificate.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

class X509Envelope final : public Envelope {
 public:
  // A retry signs the first try's body, so all that is said of it is read from its bytes.
  X509Envelope(const Source& body, const EnvelopeOptions& options)
      : algorithm_{asn1::algorithm_identifier(options.key.scheme)}, as_pem_{options.given.as_pem} {
    message_.tail = read_all(body);
    const Bytes blank = with_blank_signature(message_.tail);
    facts_.serial = serial_in(message_.tail);
    if (facts_.serial || decode_request(blank)) {
      label_ = facts_.serial ? "CERTIFICATE" : "CERTIFICATE REQUEST";
      facts_.subject = subject_of(blank);
    } else if (decode_list(blank)) {
      label_ = "X509 CRL";
    } else {
      throw Error{Failure::usage, "the content is not the body of a certificate, request or list",
                  "make these with \"hbsign cert\""};
    }
  }

  void write(std::optional<Counter>, ByteView signature, const Sink& out) const override {
    const Bytes der = asn1::sequence({message_.tail, algorithm_, asn1::bit_string(signature)});
    as_pem_ ? out(bytes_of(armour(label_, der))) : out(der);
  }

 private:
  Bytes algorithm_;
  bool as_pem_;
  std::string label_;
};

}  // namespace

std::unique_ptr<Envelope> make_x509_envelope(const Source& body, const EnvelopeOptions& options) {
  return std::make_unique<X509Envelope>(body, options);
}

}  // namespace hbsign::formats

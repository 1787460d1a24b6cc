// Puts the signature on the body of a certificate, request or revocation list.
#include "formats/codec/armour.hpp"
#include "formats/x509/certificate.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {

// A retry signs the first try's body, so all that is said of it is read from its bytes.
Envelope make_x509_envelope(const Source& content, const EnvelopeOptions& options) {
  const Bytes body = read_all(content);
  const Bytes blank = with_blank_signature(body);
  ImageFacts facts;
  facts.serial = serial_in(body);
  std::string label = "X509 CRL";
  if (facts.serial || decode_request(blank)) {
    label = facts.serial ? "CERTIFICATE" : "CERTIFICATE REQUEST";
    facts.subject = subject_of(blank);
  } else if (!decode_list(blank)) {
    throw Error{Failure::usage, "the content is not the body of a certificate, request or list",
                "make these with \"hbsign cert\""};
  }
  const Bytes algorithm = asn1::algorithm_identifier(options.key.scheme);
  const bool as_pem = options.given.as_pem;
  const auto write = [=](std::optional<Counter>, ByteView signature, const Sink& out) {
    const Bytes der = asn1::sequence({body, algorithm, asn1::bit_string(signature)});
    as_pem ? out(bytes_of(armour(label, der))) : out(der);
  };
  return {Message{nullptr, body, {}}, write, facts};
}

}  // namespace hbsign::formats

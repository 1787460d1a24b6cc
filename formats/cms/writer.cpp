#include <set>

#include "formats/cms/cms.hpp"
#include "formats/codec/fields.hpp"
#include "formats/x509/path.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

using asn1::constructed0, asn1::object, asn1::octet_string, asn1::sequence, asn1::set;

// RFC 5652, Sections 5.1 and 5.3.
constexpr std::uint8_t version_with_issuer_and_serial = 1;
constexpr std::uint8_t version_with_key_identifier = 3;

constexpr std::size_t max_enclosed_size = 768 << 10;  // Of the 1 MiB around attached content.

Bytes attribute(ByteView oid, ByteView value) { return sequence({oid, set({value})}); }

// DER sorts a SET by encoding, which here means by length. A nonce at least as long as the digest
// therefore comes last, and the counter that ends it ends the message.
Message signed_attributes(ByteView digest, const EnvelopeOptions& options) {
  const Bytes type = attribute(object(NID_pkcs9_contentType), object(NID_pkcs7_data));
  const Bytes hash = attribute(object(NID_pkcs9_messageDigest), octet_string(digest));
  Message message;
  message.tail = set({type, hash});
  for (Bytes nonce(digest.size()); options.with_counter && !message.counter_at;
       nonce.push_back(0)) {
    message.tail = set({type, hash, attribute(object(random_nonce_oid), octet_string(nonce))});
    const std::size_t offset = message.tail.size() - counter_size;
    if (is_cheap_counter_offset(options.key, offset)) message.counter_at = offset;
  }
  return message;
}

struct SignerName {
  std::uint8_t version;
  Bytes identifier;
  Bytes certificates = {};  // The whole field, or nothing.
};

SignerName name_by_certificate(const PublicKey& key, ByteView file) {
  std::set<Bytes> chain;  // In the order of DER.
  Bytes identifier;
  for (const Bytes& der : read_certificates(file, "the certificate file")) {
    chain.insert(bare_certificate(der));
    const auto certificate = decode_certificate(der);
    if (!identifier.empty() || key_in(certificate.get()) != key) continue;
    identifier =
        sequence({asn1::encode(X509_get_issuer_name(certificate.get()), i2d_X509_NAME),
                  asn1::encode(X509_get0_serialNumber(certificate.get()), i2d_ASN1_INTEGER)});
  }
  if (identifier.empty()) {
    throw Error{Failure::usage, "no certificate in the file is for this key",
                "give the signer's own certificate, with any of its chain in the same file"};
  }
  Bytes all;
  for (const Bytes& certificate : chain) append(all, certificate);
  if (chain.size() > max_enclosed_certificates || all.size() > max_enclosed_size) {
    throw Error{Failure::usage, "CMS encloses at most 32 certificates, of 768 KiB in all",
                "give only the signer's certificate and those between it and its root"};
  }
  return {version_with_issuer_and_serial, identifier, element(constructed0, {all})};
}

SignerName name_signer(const EnvelopeOptions& options) {
  if (options.given.cert) return name_by_certificate(options.key, bytes_of(*options.given.cert));
  return {version_with_key_identifier,
          element(asn1::primitive0, {asn1::key_identifier(options.key.bytes)})};
}

// The DER around content that is not in memory, built from the inside out.
struct Surround {
  std::uint64_t content_size;
  Bytes before = {};
  Bytes after = {};

  void wrap(asn1::Tag tag, ByteView first = {}, ByteView last = {}) {
    append(after, last);
    const std::size_t size = first.size() + before.size() + content_size + after.size();
    before = concat({header(tag, size), first, before});
  }
};

}  // namespace

Envelope make_cms_envelope(const Source& content, const EnvelopeOptions& options) {
  const Source* const attached = options.given.attached ? &content : nullptr;
  const char* const hash = content_hash_of(options.key);
  const SignerName name = name_signer(options);
  const Message message = signed_attributes(digest_of(hash, stream_of(content)), options);
  const auto write = [=](std::optional<Counter> counter, ByteView signature, const Sink& out) {
    Bytes attributes;
    message.stream(counter, [&](ByteView piece) { append(attributes, piece); });
    // RFC 5652, Section 5.4: they are signed as a SET, but carried under the tag [0].
    attributes.at(0) = constructed0;

    const Bytes version = asn1::small_integer(name.version);
    const Bytes digest = sequence({object(OBJ_ln2nid(hash))});
    const Bytes signer =
        sequence({version, name.identifier, digest, attributes,
                  asn1::algorithm_identifier(Scheme::hss), octet_string(signature)});

    Surround der{attached != nullptr ? attached->size() : 0};
    if (attached != nullptr) {
      der.wrap(asn1::octet_string_tag);
      der.wrap(constructed0);
    }
    der.wrap(asn1::sequence_tag, object(NID_pkcs7_data));  // EncapsulatedContentInfo.
    der.wrap(asn1::sequence_tag, concat({version, set({digest})}),
             concat({name.certificates, set({signer})}));  // SignedData.
    der.wrap(constructed0);
    der.wrap(asn1::sequence_tag, object(NID_pkcs7_signed));  // ContentInfo.
    out(der.before);
    if (attached != nullptr) attached->stream(out);
    out(der.after);
  };
  return {message, write};
}

const char* content_hash_of(const PublicKey& key) {
  const std::optional<hbs_params> params = standard_params(key);
  return params && params->hash == &hbs_shake256 ? "shake256" : "sha256";
}

}  // namespace hbsign::formats

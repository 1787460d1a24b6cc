#include <openssl/evp.h>

#include "core/support/sha256.hpp"
#include "formats/cms/cms.hpp"
#include "formats/codec/asn1.hpp"

namespace hbsign::formats {
namespace {

using asn1::object, asn1::octet_string, asn1::sequence, asn1::set;

constexpr const char* data_oid = "1.2.840.113549.1.7.1";
constexpr const char* signed_data_oid = "1.2.840.113549.1.7.2";
constexpr const char* content_type_oid = "1.2.840.113549.1.9.3";
constexpr const char* message_digest_oid = "1.2.840.113549.1.9.4";
constexpr const char* sha256_oid = "2.16.840.1.101.3.4.2.1";
constexpr const char* shake256_oid = "2.16.840.1.101.3.4.2.12";

constexpr std::size_t shake256_size = 64;  // What shake256_oid stands for: RFC 8702, Section 3.1.
constexpr std::uint8_t version_with_key_identifier = 3;  // RFC 5652, Sections 5.1 and 5.3.

Bytes attribute(const char* oid, ByteView value) { return sequence({object(oid), set({value})}); }

// DER sorts a SET by encoding, which here means by length. A nonce at least as long as the digest
// therefore comes last, and the counter that ends it ends the message.
Message signed_attributes(ByteView digest, const EnvelopeOptions& options) {
  const Bytes type = attribute(content_type_oid, object(data_oid));
  const Bytes hash = attribute(message_digest_oid, octet_string(digest));
  Message message;
  message.tail = set({type, hash});
  for (Bytes nonce(digest.size()); options.with_counter && !message.counter_at;
       nonce.push_back(0)) {
    message.tail = set({type, hash, attribute(random_nonce_oid, octet_string(nonce))});
    const std::size_t offset = message.tail.size() - counter_size;
    if (is_cheap_counter_offset(options.key, offset)) message.counter_at = offset;
  }
  return message;
}

class CmsEnvelope final : public Envelope {
 public:
  CmsEnvelope(const Source& content, const EnvelopeOptions& options)
      : hash_{content_hash_of(options.key)}, key_id_{asn1::key_identifier(options.key.bytes)} {
    message_ = signed_attributes(digest_content(hash_, shake256_size, stream_of(content)), options);
  }

  const Message& message() const override { return message_; }

  void write(std::optional<Counter> counter, ByteView signature, const Sink& out) const override {
    Bytes attributes;
    message_.stream(counter, [&](ByteView piece) { append(attributes, piece); });
    attributes.at(0) = signed_attributes_tag;

    const Bytes version = asn1::small_integer(version_with_key_identifier);
    const Bytes digest =
        sequence({object(hash_ == ContentHash::sha256 ? sha256_oid : shake256_oid)});
    const Bytes signer =
        sequence({version, asn1::tagged_primitive(0, key_id_), digest, attributes,
                  asn1::algorithm_identifier(Scheme::hss), octet_string(signature)});
    const Bytes detached = sequence({object(data_oid)});
    const Bytes signed_data = sequence({version, set({digest}), detached, set({signer})});
    out(sequence({object(signed_data_oid), asn1::tagged(0, {signed_data})}));
  }

 private:
  ContentHash hash_;
  Bytes key_id_;
  Message message_;
};

}  // namespace

std::unique_ptr<Envelope> make_cms_envelope(const Source& content, const EnvelopeOptions& options) {
  return std::make_unique<CmsEnvelope>(content, options);
}

ContentHash content_hash_of(const PublicKey& key) {
  const std::optional<hbs_params> params = standard_params(key);
  return params && params->hash == &hbs_shake256 ? ContentHash::shake256 : ContentHash::sha256;
}

Bytes digest_content(ContentHash hash, std::size_t size, const Stream& content) {
  if (hash == ContentHash::sha256) {
    Sha256 context;
    content([&](ByteView piece) { context.update(piece); });
    const Sha256Digest digest = context.finish();
    return to_bytes(ByteView{digest}.first(std::min(size, digest.size())));
  }
  const auto context = asn1::own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  asn1::must(EVP_DigestInit_ex(context.get(), EVP_shake256(), nullptr) == 1);
  content([&](ByteView piece) {
    asn1::must(EVP_DigestUpdate(context.get(), piece.data(), piece.size()) == 1);
  });
  Bytes digest(std::min(size, shake256_size));
  asn1::must(EVP_DigestFinalXOF(context.get(), digest.data(), digest.size()) == 1);
  return digest;
}

}  // namespace hbsign::formats

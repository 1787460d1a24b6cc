#include "formats/codec/asn1.hpp"

#include <openssl/err.h>

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>

#include "core/support/sha256.hpp"

namespace hbsign::formats::asn1 {
namespace {

struct Algorithm {
  const char* oid;
  Scheme scheme;
};

// The first entry of a scheme is the one that is written.
constexpr std::array algorithms{
    Algorithm{"1.2.840.113549.1.9.16.3.17", Scheme::hss},
    Algorithm{"1.3.6.1.5.5.7.6.34", Scheme::xmss},
    Algorithm{"1.3.6.1.5.5.7.6.35", Scheme::xmssmt},
    Algorithm{"0.4.0.127.0.15.1.1.13.0", Scheme::xmss},
    Algorithm{"0.4.0.127.0.15.1.1.14.0", Scheme::xmssmt},
};

std::string oid_text(const ASN1_OBJECT* oid, bool numeric) {
  const int size = std::max(OBJ_obj2txt(nullptr, 0, oid, numeric ? 1 : 0), 0);
  std::string text(static_cast<std::size_t>(size), '\0');
  OBJ_obj2txt(text.data(), size + 1, oid, numeric ? 1 : 0);
  return text;
}

}  // namespace

void must(bool succeeded) {
  if (!succeeded) throw std::bad_alloc{};
}

std::string failure_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "malformed";
}

std::string printed(const std::function<void(BIO*)>& print) {
  const auto out = own(BIO_new(BIO_s_mem()), BIO_free_all);
  print(out.get());
  char* data = nullptr;
  const long size = BIO_get_mem_data(out.get(), &data);
  return {data, data + size};
}

ByteView view(const ASN1_STRING* string) {
  return {ASN1_STRING_get0_data(string), static_cast<std::size_t>(ASN1_STRING_length(string))};
}

std::string dotted(const ASN1_OBJECT* oid) { return oid_text(oid, true); }
std::string name_of(const ASN1_OBJECT* oid) { return oid_text(oid, false); }

std::optional<Header> read_header(ByteView ber) {
  constexpr int indefinite = 0x01;
  const unsigned char* next = ber.data();
  long size = 0;
  int tag = 0;
  int tag_class = 0;
  // libcrypto reports a value that reaches beyond `ber` as an error too, but then it has moved
  // `next` past the header, which it does not do for a bad header.
  const int flags = ASN1_get_object(&next, &size, &tag, &tag_class, static_cast<long>(ber.size()));
  ERR_clear_error();
  if (next == ber.data()) return std::nullopt;
  return Header{tag | tag_class, (flags & V_ASN1_CONSTRUCTED) != 0, (flags & indefinite) != 0,
                static_cast<std::size_t>(next - ber.data()), static_cast<std::uint64_t>(size)};
}

Bytes header(Tag tag, std::size_t value_size) {
  std::array<unsigned char, 8> bytes{};
  unsigned char* end = bytes.data();
  ASN1_put_object(&end, (tag & V_ASN1_CONSTRUCTED) != 0 ? 1 : 0, static_cast<int>(value_size),
                  tag & V_ASN1_PRIMITIVE_TAG, tag & V_ASN1_PRIVATE);
  return {bytes.data(), end};
}

Bytes element(Tag tag, Parts parts) {
  const Bytes value = concat(parts);
  return concat({header(tag, value.size()), value});
}

Bytes integer(const BIGNUM* value) {
  return encode(own(BN_to_ASN1_INTEGER(value, nullptr), ASN1_INTEGER_free).get(), i2d_ASN1_INTEGER);
}

Bytes object(const char* dotted_oid) {
  return encode(own(OBJ_txt2obj(dotted_oid, 1), ASN1_OBJECT_free).get(), i2d_ASN1_OBJECT);
}

Bytes object(int nid) { return encode(OBJ_nid2obj(nid), i2d_ASN1_OBJECT); }

Bytes algorithm_identifier(Scheme scheme) {
  const auto found = std::ranges::find(algorithms, scheme, &Algorithm::scheme);
  if (found == algorithms.end()) throw std::logic_error{"bare LMS has no object identifier"};
  return sequence({object(found->oid)});
}

std::optional<Scheme> scheme_of(const X509_ALGOR* algorithm) {
  const std::string oid = dotted(algorithm->algorithm);
  for (const Algorithm& known : algorithms) {
    if (oid == known.oid) return known.scheme;
  }
  return std::nullopt;
}

ByteView bits_of(const X509_PUBKEY* info) {
  const unsigned char* data = nullptr;
  int size = 0;
  must(X509_PUBKEY_get0_param(nullptr, &data, &size, nullptr, info) == 1);
  return {data, static_cast<std::size_t>(size)};
}

std::optional<PublicKey> key_of(const X509_PUBKEY* info) {
  X509_ALGOR* algorithm = nullptr;
  must(X509_PUBKEY_get0_param(nullptr, nullptr, nullptr, &algorithm, info) == 1);
  const std::optional<Scheme> scheme = scheme_of(algorithm);
  if (!scheme) return std::nullopt;

  // The drafts wrapped the key in an OCTET STRING. No key starts with that tag, 0x04.
  const ByteView bits = bits_of(info);
  const auto wrapped = decode(bits, d2i_ASN1_OCTET_STRING, ASN1_OCTET_STRING_free);
  return PublicKey{*scheme, to_bytes(wrapped ? view(wrapped.get()) : bits)};
}

std::string algorithm_name(const X509_PUBKEY* info) {
  ASN1_OBJECT* oid = nullptr;
  must(X509_PUBKEY_get0_param(&oid, nullptr, nullptr, nullptr, info) == 1);
  return name_of(oid);
}

Bytes key_identifier(ByteView key_bits) {
  const Sha256Digest digest = sha256(key_bits);
  return to_bytes(ByteView{digest}.first(20));
}

}  // namespace hbsign::formats::asn1

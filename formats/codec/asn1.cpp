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

enum Form { primitive = 0, constructed = 1 };

Bytes element(int tag_class, int tag, Form form, Parts parts) {
  Bytes value;
  for (const ByteView part : parts) append(value, part);
  const int value_size = static_cast<int>(value.size());
  Bytes der(static_cast<std::size_t>(ASN1_object_size(form, value_size, tag) - value_size));
  unsigned char* next = der.data();
  ASN1_put_object(&next, form, value_size, tag, tag_class);
  append(der, value);
  return der;
}

Owned<ASN1_OBJECT> parse_oid(const char* dotted_oid) {
  return own(OBJ_txt2obj(dotted_oid, 1), ASN1_OBJECT_free);
}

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

std::optional<Header> read_header(ByteView bytes) {
  constexpr int indefinite = 0x01;
  const unsigned char* next = bytes.data();
  long size = 0;
  int tag = 0;
  int tag_class = 0;
  // libcrypto reports a value that reaches beyond `bytes` as an error too, but then it has moved
  // `next` past the header, which it does not do for a bad header.
  const int flags =
      ASN1_get_object(&next, &size, &tag, &tag_class, static_cast<long>(bytes.size()));
  ERR_clear_error();
  if (next == bytes.data() || (flags & indefinite) != 0) return std::nullopt;
  return Header{static_cast<std::size_t>(next - bytes.data()), static_cast<std::uint64_t>(size)};
}

std::optional<ElementCount> count_elements(ByteView ber, std::size_t most) {
  constexpr int error_flag = 0x80;
  ElementCount count;
  const unsigned char* next = ber.data();
  // Where each open element ends. One of indefinite length is bounded by its parent.
  std::vector<const unsigned char*> ends{next + ber.size()};
  while (!ends.empty() && count.octet_strings + count.others < most) {
    if (next == ends.back()) {
      ends.pop_back();
      continue;
    }
    long size = 0;
    int tag = 0;
    int tag_class = 0;
    const int flags = ASN1_get_object(&next, &size, &tag, &tag_class, ends.back() - next);
    if ((flags & error_flag) != 0) {
      ERR_clear_error();
      return std::nullopt;
    }
    if ((flags & V_ASN1_CONSTRUCTED) == 0) {
      next += size;
    } else if (size != 0) {
      ends.push_back(next + size);
    }
    const bool is_octets = tag == V_ASN1_OCTET_STRING && tag_class == V_ASN1_UNIVERSAL;
    ++(is_octets ? count.octet_strings : count.others);
  }
  return count;
}

Bytes sequence(Parts parts) {
  return element(V_ASN1_UNIVERSAL, V_ASN1_SEQUENCE, constructed, parts);
}

Bytes set(Parts parts) { return element(V_ASN1_UNIVERSAL, V_ASN1_SET, constructed, parts); }

Bytes tagged(int tag, Parts parts) {
  return element(V_ASN1_CONTEXT_SPECIFIC, tag, constructed, parts);
}

Bytes tagged_primitive(int tag, ByteView value) {
  return element(V_ASN1_CONTEXT_SPECIFIC, tag, primitive, {value});
}

Bytes small_integer(std::uint8_t value) {
  return element(V_ASN1_UNIVERSAL, V_ASN1_INTEGER, primitive, {Bytes{value}});
}

Bytes octet_string(ByteView value) {
  return element(V_ASN1_UNIVERSAL, V_ASN1_OCTET_STRING, primitive, {value});
}

Bytes bit_string(ByteView value) {
  const Bytes unused_bits{0};
  return element(V_ASN1_UNIVERSAL, V_ASN1_BIT_STRING, primitive, {unused_bits, value});
}

Bytes object(const char* dotted_oid) {
  return encode(parse_oid(dotted_oid).get(), i2d_ASN1_OBJECT);
}

Bytes object(int nid) { return encode(OBJ_nid2obj(nid), i2d_ASN1_OBJECT); }

const char* oid_of(Scheme scheme) {
  for (const Algorithm& algorithm : algorithms) {
    if (algorithm.scheme == scheme) return algorithm.oid;
  }
  throw std::logic_error{"bare LMS has no object identifier"};
}

Bytes algorithm_identifier(Scheme scheme) { return sequence({object(oid_of(scheme))}); }

void set_algorithm(X509_ALGOR* algorithm, Scheme scheme) {
  must(X509_ALGOR_set0(algorithm, parse_oid(oid_of(scheme)).release(), V_ASN1_UNDEF, nullptr) == 1);
}

std::optional<Scheme> scheme_of(const X509_ALGOR* algorithm) {
  const std::string oid = dotted(algorithm->algorithm);
  for (const Algorithm& known : algorithms) {
    if (oid == known.oid) return known.scheme;
  }
  return std::nullopt;
}

std::optional<PublicKey> key_of(const X509_PUBKEY* info) {
  const unsigned char* data = nullptr;
  int size = 0;
  X509_ALGOR* algorithm = nullptr;
  must(X509_PUBKEY_get0_param(nullptr, &data, &size, &algorithm, info) == 1);
  const std::optional<Scheme> scheme = scheme_of(algorithm);
  if (!scheme) return std::nullopt;

  // The drafts wrapped the key in an OCTET STRING. No key starts with that tag, 0x04.
  const ByteView bits{data, static_cast<std::size_t>(size)};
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

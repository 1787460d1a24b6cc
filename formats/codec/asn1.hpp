// libcrypto's ASN.1 with owners and exceptions, and the identifiers of hash-based signatures.
#pragma once

#include <openssl/x509.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/support/public_key.hpp"

namespace hbsign::formats::asn1 {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// For calls that fail only when memory runs out.
void must(bool succeeded);

// Why libcrypto last failed. Clears its queue of errors.
std::string failure_reason();

template <typename T>
Owned<T> own(T* object, void (*release)(T*)) {
  must(object != nullptr);
  return {object, release};
}

// Null unless all of `bytes` is one object.
template <typename T>
Owned<T> decode(ByteView bytes, T* (*d2i)(T**, const unsigned char**, long), void (*release)(T*)) {
  const unsigned char* next = bytes.data();
  Owned<T> object{bytes.empty() ? nullptr : d2i(nullptr, &next, static_cast<long>(bytes.size())),
                  release};
  if (next != bytes.data() + bytes.size()) object.reset();
  return object;
}

template <typename T, typename Encoder>
Bytes encode(T* object, Encoder i2d) {
  const int size = i2d(object, nullptr);
  must(size > 0);
  Bytes der(static_cast<std::size_t>(size));
  unsigned char* next = der.data();
  must(i2d(object, &next) == size);
  return der;
}

// What a STACK_OF(T) holds, borrowed. A null stack is an empty one.
template <typename T>
std::vector<T*> members(const void* stack) {
  const auto* list = static_cast<const OPENSSL_STACK*>(stack);
  std::vector<T*> all(static_cast<std::size_t>(std::max(OPENSSL_sk_num(list), 0)));
  for (int i = 0; auto& one : all) one = static_cast<T*>(OPENSSL_sk_value(list, i++));
  return all;
}

// What `print` writes to a BIO.
std::string printed(const std::function<void(BIO*)>& print);

ByteView view(const ASN1_STRING* string);
std::string dotted(const ASN1_OBJECT* oid);
std::string name_of(const ASN1_OBJECT* oid);  // libcrypto's long name, or else dotted.

// The tag and length that start some BER. The value may reach beyond it.
struct Header {
  int tag;  // With its class, so that of [1] is V_ASN1_CONTEXT_SPECIFIC | 1.
  bool constructed;
  bool indefinite;
  std::size_t size;
  std::uint64_t value_size;
};
std::optional<Header> read_header(ByteView ber);

// libcrypto fills in no structure for an algorithm that it does not implement, so what is signed
// is put together from DER, in the order of its definition. A Tag is an element's first byte.
enum Tag : std::uint8_t {
  integer_tag = 0x02,
  bit_string_tag = 0x03,
  octet_string_tag = 0x04,
  sequence_tag = 0x30,
  set_tag = 0x31,
  primitive0 = 0x80,  // [0]
  constructed0 = 0xa0,
  constructed3 = 0xa3,
};
Bytes header(Tag tag, std::size_t value_size);
Bytes element(Tag tag, Parts parts);
inline Bytes sequence(Parts parts) { return element(sequence_tag, parts); }
inline Bytes set(Parts parts) { return element(set_tag, parts); }  // The caller sorts them.
inline Bytes small_integer(std::uint8_t value) { return element(integer_tag, {Bytes{value}}); }
inline Bytes octet_string(ByteView value) { return element(octet_string_tag, {value}); }
inline Bytes bit_string(ByteView value) { return element(bit_string_tag, {Bytes{0}, value}); }
Bytes integer(const BIGNUM* value);
Bytes object(const char* dotted_oid);
Bytes object(int nid);

// RFC 9802, Section 4: one identifier names both key and signature, and has no parameters.
Bytes algorithm_identifier(Scheme scheme);

// Also knows the identifiers of the drafts. Nothing for any other algorithm.
std::optional<Scheme> scheme_of(const X509_ALGOR* algorithm);

// Nothing if the key is of another algorithm. Its bytes are not checked.
std::optional<PublicKey> key_of(const X509_PUBKEY* info);
ByteView bits_of(const X509_PUBKEY* info);
std::string algorithm_name(const X509_PUBKEY* info);

// RFC 7093, Section 2, method 1: the first 160 bits of the SHA-256 of the key's bits.
Bytes key_identifier(ByteView key_bits);

}  // namespace hbsign::formats::asn1

// libcrypto's ASN.1 with owners and exceptions, and the identifiers of hash-based signatures.
#pragma once

#include <openssl/x509.h>

#include <functional>
#include <initializer_list>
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

// What `print` writes to a BIO.
std::string printed(const std::function<void(BIO*)>& print);

ByteView view(const ASN1_STRING* string);
std::string dotted(const ASN1_OBJECT* oid);
std::string name_of(const ASN1_OBJECT* oid);  // libcrypto's long name, or else dotted.

// The tag and length that start `bytes`. The value may reach beyond them.
struct Header {
  std::size_t size;
  std::uint64_t value_size;
};
std::optional<Header> read_header(ByteView bytes);  // Nothing for an indefinite length.

// How many elements `ber` has at all depths, up to `most` in all. Nothing if a header is bad or
// an element outruns its parent, either of which could hide the elements that follow.
struct ElementCount {
  std::size_t octet_strings = 0;
  std::size_t others = 0;
};
std::optional<ElementCount> count_elements(ByteView ber, std::size_t most);

// DER values that libcrypto cannot build for an algorithm that it does not implement.
using Parts = std::initializer_list<ByteView>;
Bytes sequence(Parts parts);
Bytes set(Parts parts);  // The caller sorts them.
Bytes tagged(int tag, Parts parts);
Bytes tagged_primitive(int tag, ByteView value);
Bytes small_integer(std::uint8_t value);
Bytes octet_string(ByteView value);
Bytes bit_string(ByteView value);
Bytes object(const char* dotted_oid);
Bytes object(int nid);

// RFC 9802, Section 4: one identifier names both key and signature, and has no parameters.
const char* oid_of(Scheme scheme);
Bytes algorithm_identifier(Scheme scheme);
void set_algorithm(X509_ALGOR* algorithm, Scheme scheme);

// Also knows the identifiers of the drafts. Nothing for any other algorithm.
std::optional<Scheme> scheme_of(const X509_ALGOR* algorithm);

// Nothing if the key is of another algorithm. Its bytes are not checked.
std::optional<PublicKey> key_of(const X509_PUBKEY* info);
std::string algorithm_name(const X509_PUBKEY* info);

// RFC 7093, Section 2, method 1: the first 160 bits of the SHA-256 of the key's bits.
Bytes key_identifier(ByteView key_bits);

}  // namespace hbsign::formats::asn1

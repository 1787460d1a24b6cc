// Extensions of certificates, from the text that users give.
#pragma once

#include <openssl/x509v3.h>

#include <vector>

#include "formats/codec/asn1.hpp"

namespace hbsign::formats {

void free_extensions(X509_EXTENSIONS* list);

// At most one extension of each kind.
class Extensions {
 public:
  Extensions();

  // Takes "name=value". It replaces an earlier extension of its kind; a key identifier of "none"
  // removes it. Throws Error.
  void set(const std::string& text);
  void set_authority_key(ByteView identifier);
  void set_list_number(const BIGNUM* number);

  bool has(int kind) const { return X509v3_get_ext_by_NID(list(), kind, -1) >= 0; }
  bool make_a_ca() const;
  bool has_path_length(std::uint64_t length) const;

  // These throw Error for what RFC 5280, Section 4.2.1 forbids a certificate. A request may leave
  // any extension, and what is critical, to its CA.
  void check_they_agree() const;
  void check_critical_flags() const;

  // Throws Error if the key usage is one that RFC 9802, Section 6 denies to a hash-based key.
  void check_usage_is_for_signatures() const;

  const X509_EXTENSIONS* list() const { return list_.get(); }

 private:
  void put(X509_EXTENSION* extension);
  bool is_critical(int kind) const;
  asn1::Owned<BASIC_CONSTRAINTS> constraints() const;
  Bytes usage() const;  // Empty if it is missing or malformed.

  asn1::Owned<X509_EXTENSIONS> list_;
};

}  // namespace hbsign::formats

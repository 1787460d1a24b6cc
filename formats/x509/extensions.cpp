#include "formats/x509/extensions.hpp"

#include <openssl/err.h>

#include "core/support/error.hpp"
#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

using asn1::must;
using asn1::own;

void free_extensions(X509_EXTENSIONS* list) {
  sk_X509_EXTENSION_pop_free(list, X509_EXTENSION_free);
}

}  // namespace

Extensions::Extensions() : list_{own(sk_X509_EXTENSION_new_null(), free_extensions)} {}

void Extensions::set(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string name{trim(text.substr(0, equals))};
  const std::string value{trim(equals == std::string::npos ? "" : text.substr(equals + 1))};

  const int kind = OBJ_txt2nid(name.c_str());
  if (kind == NID_subject_key_identifier || kind == NID_authority_key_identifier) {
    const int earlier = X509v3_get_ext_by_NID(list(), kind, -1);
    if (value == "none") return X509_EXTENSION_free(X509v3_delete_ext(list_.get(), earlier));
    // These ask for what a certificate has anyway.
    if (earlier >= 0 &&
        (value == "hash" || value == "keyid" || value == "keyid:always" || value == "keyid,issuer"))
      return;
  }

  // Some kinds insist on a configuration to look sections up in, even if they name none.
  const auto empty = own(NCONF_new(nullptr), NCONF_free);
  X509V3_CTX context{};
  X509V3_set_nconf(&context, empty.get());
  ERR_clear_error();
  const asn1::Owned<X509_EXTENSION> extension{
      X509V3_EXT_nconf(empty.get(), &context, name.c_str(), value.c_str()), X509_EXTENSION_free};
  if (!extension) {
    throw Error{Failure::usage,
                "the extension " + in_quotes(text) + " is not valid: " + asn1::failure_reason(),
                "write it as in x509v3_config(5), such as \"extendedKeyUsage=codeSigning\""};
  }
  put(extension.get());
}

void Extensions::set_authority_key(ByteView identifier) {
  const auto authority = own(AUTHORITY_KEYID_new(), AUTHORITY_KEYID_free);
  authority->keyid = own(ASN1_OCTET_STRING_new(), ASN1_OCTET_STRING_free).release();
  must(ASN1_OCTET_STRING_set(authority->keyid, identifier.data(),
                             static_cast<int>(identifier.size())) == 1);
  put(own(X509V3_EXT_i2d(NID_authority_key_identifier, 0, authority.get()), X509_EXTENSION_free)
          .get());
}

void Extensions::put(X509_EXTENSION* extension) {
  X509_EXTENSIONS* list = list_.get();
  const int earlier = X509v3_get_ext_by_OBJ(list, X509_EXTENSION_get_object(extension), -1);
  X509_EXTENSION_free(X509v3_delete_ext(list, earlier));
  must(X509v3_add_ext(&list, extension, -1) != nullptr);
}

bool Extensions::make_a_ca() const {
  const asn1::Owned<BASIC_CONSTRAINTS> constraints{
      static_cast<BASIC_CONSTRAINTS*>(
          X509V3_get_d2i(list(), NID_basic_constraints, nullptr, nullptr)),
      BASIC_CONSTRAINTS_free};
  return constraints && constraints->ca != 0;
}

void Extensions::check_usage_is_for_signatures() const {
  constexpr std::uint8_t allowed =
      KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION | KU_KEY_CERT_SIGN | KU_CRL_SIGN;
  if (X509v3_get_ext_by_NID(list(), NID_key_usage, -1) < 0) return;
  const asn1::Owned<ASN1_BIT_STRING> usage{
      static_cast<ASN1_BIT_STRING*>(X509V3_get_d2i(list(), NID_key_usage, nullptr, nullptr)),
      ASN1_BIT_STRING_free};
  const ByteView bits = usage ? asn1::view(usage.get()) : ByteView{};
  if (bits.size() != 1 || bits[0] == 0 || (bits[0] | allowed) != allowed) {
    throw Error{Failure::usage, "RFC 9802 does not allow this keyUsage for a hash-based key",
                "choose among digitalSignature, nonRepudiation, keyCertSign and cRLSign"};
  }
}

}  // namespace hbsign::formats

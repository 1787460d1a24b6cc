#include "formats/x509/extensions.hpp"

#include <openssl/err.h>

#include "core/support/error.hpp"
#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

using asn1::must;
using asn1::own;

void forbid(bool is_so, const std::string& what, const char* remedy) {
  if (is_so) throw Error{Failure::usage, "RFC 5280 forbids " + what, remedy};
}

}  // namespace

void free_extensions(X509_EXTENSIONS* list) {
  sk_X509_EXTENSION_pop_free(list, X509_EXTENSION_free);
}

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

void Extensions::set_list_number(const BIGNUM* number) {
  const auto integer = own(BN_to_ASN1_INTEGER(number, nullptr), ASN1_INTEGER_free);
  put(own(X509V3_EXT_i2d(NID_crl_number, 0, integer.get()), X509_EXTENSION_free).get());
}

void Extensions::put(X509_EXTENSION* extension) {
  X509_EXTENSIONS* list = list_.get();
  const int earlier = X509v3_get_ext_by_OBJ(list, X509_EXTENSION_get_object(extension), -1);
  X509_EXTENSION_free(X509v3_delete_ext(list, earlier));
  must(X509v3_add_ext(&list, extension, -1) != nullptr);
}

bool Extensions::is_critical(int kind) const {
  return has(kind) && X509_EXTENSION_get_critical(
                          X509v3_get_ext(list(), X509v3_get_ext_by_NID(list(), kind, -1))) == 1;
}

asn1::Owned<BASIC_CONSTRAINTS> Extensions::constraints() const {
  return {static_cast<BASIC_CONSTRAINTS*>(
              X509V3_get_d2i(list(), NID_basic_constraints, nullptr, nullptr)),
          BASIC_CONSTRAINTS_free};
}

Bytes Extensions::usage() const {
  const asn1::Owned<ASN1_BIT_STRING> bits{
      static_cast<ASN1_BIT_STRING*>(X509V3_get_d2i(list(), NID_key_usage, nullptr, nullptr)),
      ASN1_BIT_STRING_free};
  return bits ? to_bytes(asn1::view(bits.get())) : Bytes{};
}

bool Extensions::make_a_ca() const { return constraints() && constraints()->ca != 0; }

bool Extensions::has_path_length(std::uint64_t length) const {
  const auto basic = constraints();
  std::uint64_t stated = 0;
  return basic && basic->pathlen != nullptr &&
         ASN1_INTEGER_get_uint64(&stated, basic->pathlen) == 1 && stated == length;
}

void Extensions::check_they_agree() const {
  if (!has(NID_basic_constraints)) return;
  const char* make_a_ca_or_drop = "make it a CA's certificate, or leave that out";
  forbid(!constraints() || (has(NID_key_usage) && usage().empty()),
         "a malformed basicConstraints or an empty keyUsage",
         "write them by name, as in x509v3_config(5)");
  const bool is_ca = make_a_ca();
  const bool signs_certificates =
      has(NID_key_usage) ? (usage().front() & KU_KEY_CERT_SIGN) != 0 : is_ca;
  const auto basic = constraints();
  forbid(signs_certificates && !is_ca, "keyCertSign with CA:FALSE", make_a_ca_or_drop);
  forbid(basic->pathlen != nullptr && !is_ca, "a path length with CA:FALSE", make_a_ca_or_drop);
  forbid(basic->pathlen != nullptr && !signs_certificates, "a path length without keyCertSign",
         "add keyCertSign to keyUsage, or leave out the path length");
  forbid(basic->pathlen != nullptr && ASN1_STRING_type(basic->pathlen) == V_ASN1_NEG_INTEGER,
         "a negative path length", "give 0 or more");
  forbid(has(NID_name_constraints) && !is_ca, "nameConstraints with CA:FALSE", make_a_ca_or_drop);
}

void Extensions::check_critical_flags() const {
  forbid(make_a_ca() && !is_critical(NID_basic_constraints), "CA:TRUE unless it is critical",
         "write basicConstraints=critical,CA:TRUE");
  forbid(is_critical(NID_subject_key_identifier) || is_critical(NID_authority_key_identifier),
         "a critical key identifier", "leave out \"critical\"");
}

void Extensions::check_usage_is_for_signatures() const {
  constexpr std::uint8_t allowed =
      KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION | KU_KEY_CERT_SIGN | KU_CRL_SIGN;
  if (!has(NID_key_usage)) return;
  const Bytes bits = usage();
  if (bits.size() != 1 || bits[0] == 0 || (bits[0] | allowed) != allowed) {
    throw Error{Failure::usage, "RFC 9802 does not allow this keyUsage for a hash-based key",
                "choose among digitalSignature, nonRepudiation, keyCertSign and cRLSign"};
  }
}

}  // namespace hbsign::formats

#include "formats/x509/extensions.hpp"

#include <openssl/err.h>

#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

void forbid(bool is_so, const std::string& what, const char* remedy) {
  if (is_so) throw Error{Failure::usage, "RFC 5280 forbids " + what, remedy};
}

// At most one extension of each kind.
class Extensions {
 public:
  // Takes "name=value". It replaces an earlier extension of its kind; a key identifier of "none"
  // removes it.
  void set(const std::string& text) {
    const std::size_t equals = text.find('=');
    const std::string name{trim(text.substr(0, equals))};
    const std::string value{trim(equals == std::string::npos ? "" : text.substr(equals + 1))};

    const int kind = OBJ_txt2nid(name.c_str());
    if (kind == NID_subject_key_identifier || kind == NID_authority_key_identifier) {
      if (value == "none") return remove(OBJ_nid2obj(kind));
      // These ask for what a certificate has anyway.
      if (has(kind) && (value == "hash" || value == "keyid" || value == "keyid:always" ||
                        value == "keyid,issuer"))
        return;
    }

    // Some kinds insist on a configuration to look sections up in, even if they name none.
    const auto empty = asn1::own(NCONF_new(nullptr), NCONF_free);
    X509V3_CTX context{};
    X509V3_set_nconf(&context, empty.get());
    ERR_clear_error();
    X509_EXTENSION* made = X509V3_EXT_nconf(empty.get(), &context, name.c_str(), value.c_str());
    if (made == nullptr) {
      throw Error{Failure::usage,
                  "the extension " + in_quotes(text) + " is not valid: " + asn1::failure_reason(),
                  "write it as in x509v3_config(5), such as \"extendedKeyUsage=codeSigning\""};
    }
    remove(X509_EXTENSION_get_object(made));
    asn1::must(sk_X509_EXTENSION_push(list_.get(), made) > 0);
  }

  void set_authority_key(X509* issuer) {
    const ASN1_OCTET_STRING* stated = X509_get0_subject_key_id(issuer);
    const Bytes identifier =
        stated != nullptr ? to_bytes(asn1::view(stated))
                          : asn1::key_identifier(asn1::view(X509_get0_pubkey_bitstr(issuer)));
    set("authorityKeyIdentifier=DER:" +
        to_hex(asn1::sequence({element(asn1::primitive0, {identifier})})));
  }

  bool has(int kind) const { return find(kind) != nullptr; }
  bool is_critical(int kind) const { return X509_EXTENSION_get_critical(find(kind)) == 1; }
  Bytes der() const { return asn1::encode(list_.get(), i2d_X509_EXTENSIONS); }
  bool empty() const { return sk_X509_EXTENSION_num(list_.get()) == 0; }

  // These are null and empty if the extension is missing or malformed.
  asn1::Owned<BASIC_CONSTRAINTS> constraints() const {
    return {static_cast<BASIC_CONSTRAINTS*>(decoded(NID_basic_constraints)),
            BASIC_CONSTRAINTS_free};
  }
  Bytes usage() const {
    const asn1::Owned<ASN1_STRING> bits{static_cast<ASN1_STRING*>(decoded(NID_key_usage)),
                                        ASN1_BIT_STRING_free};
    return bits ? to_bytes(asn1::view(bits.get())) : Bytes{};
  }

 private:
  const X509_EXTENSION* find(int kind) const {
    return X509v3_get_ext(list_.get(), X509v3_get_ext_by_NID(list_.get(), kind, -1));
  }
  void* decoded(int kind) const { return X509V3_get_d2i(list_.get(), kind, nullptr, nullptr); }
  void remove(const ASN1_OBJECT* kind) {
    X509_EXTENSION_free(
        X509v3_delete_ext(list_.get(), X509v3_get_ext_by_OBJ(list_.get(), kind, -1)));
  }

  asn1::Owned<X509_EXTENSIONS> list_ = asn1::own(sk_X509_EXTENSION_new_null(), free_extensions);
};

// RFC 5280, Section 4.2.1. A request may leave any extension, and what is critical, to its CA.
void check_they_agree(const Extensions& all) {
  if (!all.has(NID_basic_constraints)) return;
  const char* make_a_ca_or_drop = "make it a CA's certificate, or leave that out";
  const auto basic = all.constraints();
  forbid(!basic || (all.has(NID_key_usage) && all.usage().empty()),
         "a malformed basicConstraints or an empty keyUsage",
         "write them by name, as in x509v3_config(5)");
  const bool is_ca = basic->ca != 0;
  const bool signs_certificates =
      all.has(NID_key_usage) ? (all.usage().front() & KU_KEY_CERT_SIGN) != 0 : is_ca;
  forbid(signs_certificates && !is_ca, "keyCertSign with CA:FALSE", make_a_ca_or_drop);
  forbid(basic->pathlen != nullptr && !is_ca, "a path length with CA:FALSE", make_a_ca_or_drop);
  forbid(basic->pathlen != nullptr && !signs_certificates, "a path length without keyCertSign",
         "add keyCertSign to keyUsage, or leave out the path length");
  forbid(basic->pathlen != nullptr && ASN1_STRING_type(basic->pathlen) == V_ASN1_NEG_INTEGER,
         "a negative path length", "give 0 or more");
  forbid(all.has(NID_name_constraints) && !is_ca, "nameConstraints with CA:FALSE",
         make_a_ca_or_drop);
}

// RFC 9802, Section 6.
void check_usage_is_for_signatures(const Extensions& all) {
  constexpr std::uint8_t allowed =
      KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION | KU_KEY_CERT_SIGN | KU_CRL_SIGN;
  if (!all.has(NID_key_usage)) return;
  const Bytes bits = all.usage();
  if (bits.size() != 1 || bits[0] == 0 || (bits[0] | allowed) != allowed) {
    throw Error{Failure::usage, "RFC 9802 does not allow this keyUsage for a hash-based key",
                "choose among digitalSignature, nonRepudiation, keyCertSign and cRLSign"};
  }
}

}  // namespace

CertificateExtensions certificate_extensions(const X509_PUBKEY* key, X509* issuer,
                                             const CertificateFields& fields) {
  if (fields.path_length && !fields.ca) {
    throw Error{Failure::usage, "only a CA's certificate has a path length",
                "add --ca, or leave out --path-length"};
  }
  const std::string path =
      fields.path_length ? ",pathlen:" + std::to_string(*fields.path_length) : "";
  Extensions all;
  all.set(fields.ca ? "basicConstraints=critical,CA:TRUE" + path
                    : "basicConstraints=critical,CA:FALSE");
  all.set("subjectKeyIdentifier=" + to_hex(asn1::key_identifier(asn1::bits_of(key))));
  if (issuer != nullptr) all.set_authority_key(issuer);
  for (const std::string& text : fields.extensions) all.set(text);
  const auto basic = all.constraints();
  const bool is_ca = basic && basic->ca != 0;
  if (!all.has(NID_key_usage)) {
    all.set(is_ca ? "keyUsage=critical,digitalSignature,keyCertSign,cRLSign"
                  : "keyUsage=critical,digitalSignature");
  }

  forbid(is_ca && !all.is_critical(NID_basic_constraints), "CA:TRUE unless it is critical",
         "write basicConstraints=critical,CA:TRUE");
  forbid(
      all.is_critical(NID_subject_key_identifier) || all.is_critical(NID_authority_key_identifier),
      "a critical key identifier", "leave out \"critical\"");
  check_they_agree(all);
  std::uint64_t stated = 0;
  if (fields.path_length &&
      (basic->pathlen == nullptr || ASN1_INTEGER_get_uint64(&stated, basic->pathlen) != 1 ||
       stated != fields.path_length)) {
    throw Error{Failure::usage,
                "the given basicConstraints would replace the path length of " +
                    std::to_string(*fields.path_length),
                "leave that extension out, or end it in \"" + path + '"'};
  }
  if (asn1::key_of(key)) check_usage_is_for_signatures(all);
  if (issuer != nullptr && X509_get_pathlen(issuer) == 0 && is_ca) {
    throw Error{Failure::usage, "the issuer's path length of 0 allows no CA below it",
                "leave out --ca and CA:TRUE, or issue from a CA higher up"};
  }
  if (fields.never_ca && is_ca) {
    throw Error{Failure::usage, "the extensions would make it a CA's certificate",
                "leave out basicConstraints"};
  }
  return {all.der(), is_ca};
}

Bytes request_extensions(const std::vector<std::string>& texts) {
  Extensions all;
  for (const std::string& text : texts) all.set(text);
  check_they_agree(all);
  check_usage_is_for_signatures(all);
  return all.empty() ? Bytes{} : all.der();
}

Bytes list_extensions(X509* issuer, const BIGNUM* number) {
  Extensions all;
  all.set_authority_key(issuer);
  all.set("crlNumber=DER:" + to_hex(asn1::integer(number)));
  return all.der();
}

void free_extensions(X509_EXTENSIONS* list) {
  sk_X509_EXTENSION_pop_free(list, X509_EXTENSION_free);
}

}  // namespace hbsign::formats

#include "formats/x509/certificate.hpp"

#include <openssl/bn.h>

#include <algorithm>

#include "core/support/error.hpp"
#include "formats/codec/armour.hpp"
#include "formats/x509/extensions.hpp"
#include "formats/x509/name.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

using asn1::must;
using asn1::own;
using asn1::Owned;

constexpr int max_serial_bits = 159;  // RFC 5280, Section 4.1.2.2: positive, in at most 20 bytes.

// libcrypto has no setter for a key that it does not implement, and from 4.0 only a const getter.
void set_key(const X509_PUBKEY* field, const PublicKey& key) {
  auto* info = const_cast<X509_PUBKEY*>(field);
  auto* bits = static_cast<unsigned char*>(OPENSSL_memdup(key.bytes.data(), key.bytes.size()));
  must(bits != nullptr &&
       X509_PUBKEY_set0_param(info, OBJ_txt2obj(asn1::oid_of(key.scheme), 1), V_ASN1_UNDEF, nullptr,
                              bits, static_cast<int>(key.bytes.size())) == 1);
}

void set_serial(X509* certificate, ByteView serial) {
  const auto number =
      own(BN_bin2bn(serial.data(), static_cast<int>(serial.size()), nullptr), BN_free);
  if (BN_is_zero(number.get()) == 1 || BN_num_bits(number.get()) > max_serial_bits) {
    throw Error{Failure::usage, "a serial number must be positive and fit in 159 bits",
                "leave out --serial for a random one"};
  }
  must(BN_to_ASN1_INTEGER(number.get(), X509_get_serialNumber(certificate)) != nullptr);
}

void set_validity(X509* certificate, const X509* issuer, const CertificateFields& fields,
                  bool is_ca) {
  const std::time_t days = std::min(issuer == nullptr ? root_days
                                    : is_ca           ? ca_days
                                                      : leaf_days,
                                    fields.most_default_days);
  const std::time_t end = fields.not_after.value_or(
      std::min(fields.not_before + days * seconds_per_day, last_second_of9999));
  if (end <= fields.not_before) {
    throw Error{Failure::usage, "the certificate would expire before it becomes valid",
                "check --not-before and --not-after"};
  }
  if (end > last_second_of9999) {
    throw Error{Failure::usage, "the certificate would outlast the year 9999",
                "9999-12-31T23:59:59Z means that it never expires"};
  }
  must(ASN1_TIME_set(X509_getm_notBefore(certificate), fields.not_before) != nullptr &&
       ASN1_TIME_set(X509_getm_notAfter(certificate), end) != nullptr);
  if (issuer == nullptr) return;

  const ASN1_TIME* issuers_end = X509_get0_notAfter(issuer);
  if (ASN1_TIME_cmp_time_t(issuers_end, fields.not_before) != 1) {
    throw Error{Failure::usage,
                "the issuer's certificate ends on " + time_text(issuers_end) +
                    ", before this one would start",
                "renew the issuer's certificate first, or check the clock and --not-before"};
  }
  if (!fields.not_after && ASN1_TIME_cmp_time_t(issuers_end, end) == -1)
    must(X509_set1_notAfter(certificate, issuers_end) == 1);
}

Bytes computed_key_identifier(const X509* certificate) {
  return asn1::key_identifier(asn1::view(X509_get0_pubkey_bitstr(certificate)));
}

Extensions extensions_for(X509* certificate, X509* issuer, const CertificateFields& fields) {
  if (fields.path_length && !fields.ca) {
    throw Error{Failure::usage, "only a CA's certificate has a path length",
                "add --ca, or leave out --path-length"};
  }
  const std::string path =
      fields.path_length ? ",pathlen:" + std::to_string(*fields.path_length) : "";
  Extensions extensions;
  extensions.set(fields.ca ? "basicConstraints=critical,CA:TRUE" + path
                           : "basicConstraints=critical,CA:FALSE");
  extensions.set("subjectKeyIdentifier=" + to_hex(computed_key_identifier(certificate)));
  if (issuer != nullptr) extensions.set_authority_key(key_identifier_of(issuer));
  for (const std::string& text : fields.extensions) extensions.set(text);
  if (!extensions.has(NID_key_usage)) {
    extensions.set(extensions.make_a_ca() ? "keyUsage=critical,digitalSignature,keyCertSign,cRLSign"
                                          : "keyUsage=critical,digitalSignature");
  }
  extensions.check_critical_flags();
  extensions.check_they_agree();
  if (fields.path_length && !extensions.has_path_length(*fields.path_length)) {
    throw Error{Failure::usage,
                "the given basicConstraints would replace the path length of " +
                    std::to_string(*fields.path_length),
                "leave that extension out, or end it in \"" + path + '"'};
  }
  if (asn1::key_of(X509_get_X509_PUBKEY(certificate))) extensions.check_usage_is_for_signatures();
  if (issuer != nullptr && X509_get_pathlen(issuer) == 0 && extensions.make_a_ca()) {
    throw Error{Failure::usage, "the issuer's path length of 0 allows no CA below it",
                "leave out --ca and CA:TRUE, or issue from a CA higher up"};
  }
  return extensions;
}

void check_fits_a_path(ByteView body) {
  constexpr int fewest_security_bits = 112;
  const auto refusal = [](const std::string& flaw, const char* remedy) {
    return Error{Failure::usage, "verifiers would refuse this certificate: " + flaw, remedy};
  };
  const auto certificate = decode_certificate(with_blank_signature(body));
  const std::uint32_t flags =
      certificate ? X509_get_extension_flags(certificate.get()) : EXFLAG_INVALID;
  if ((flags & (EXFLAG_INVALID | EXFLAG_PROXY)) != 0)
    throw refusal("an extension is malformed, or makes it a proxy", "check each --extension");
  if (!asn1::key_of(X509_get_X509_PUBKEY(certificate.get())) &&
      EVP_PKEY_get_security_bits(X509_get0_pubkey(certificate.get())) < fewest_security_bits) {
    throw refusal("its key has less than 112 bits of security", "ask for a stronger key");
  }
}

// `certificate` has its subject and key. `issuer` is null if it is self-signed.
Bytes finish_body(X509* certificate, Scheme scheme, X509* issuer, const CertificateFields& fields) {
  must(X509_set_version(certificate, X509_VERSION_3) == 1);
  must(X509_set_issuer_name(certificate,
                            X509_get_subject_name(issuer != nullptr ? issuer : certificate)) == 1);
  set_serial(certificate, fields.serial);
  const Extensions extensions = extensions_for(certificate, issuer, fields);
  if (fields.never_ca && extensions.make_a_ca()) {
    throw Error{Failure::usage, "the extensions would make it a CA's certificate",
                "leave out basicConstraints"};
  }
  set_validity(certificate, issuer, fields, extensions.make_a_ca());
  for (int i = 0; i < sk_X509_EXTENSION_num(extensions.list()); ++i) {
    must(X509_add_ext(certificate, sk_X509_EXTENSION_value(extensions.list(), i), -1) == 1);
  }
  // libcrypto sets this field only while signing, which it cannot do with these algorithms.
  asn1::set_algorithm(const_cast<X509_ALGOR*>(X509_get0_tbs_sigalg(certificate)), scheme);
  Bytes body = asn1::encode(certificate, i2d_re_X509_tbs);
  check_fits_a_path(body);
  return body;
}

Owned<X509_REQ> decode_request(ByteView der) {
  auto request = asn1::decode(der, d2i_X509_REQ, X509_REQ_free);
  if (!request) {
    throw Error{Failure::usage, "the request file is not a well-formed certification request",
                "make one with \"hbsign cert request\" or \"openssl req -new\""};
  }
  return request;
}

void set_subject(X509* certificate, const X509_NAME* name) {
  if (X509_NAME_entry_count(name) == 0)
    throw Error{Failure::usage, "the request has an empty subject", "name one with --subject"};
  must(X509_set_subject_name(certificate, name) == 1);
}

void set_hash_based_key(X509* certificate, const PublicKey& key) {
  check_format_fits(Format::x509, key);
  set_key(X509_get_X509_PUBKEY(certificate), key);
}

void take_request(X509* certificate, const Bytes& der, const std::optional<std::string>& subject) {
  const auto request = decode_request(der);
  set_subject(certificate,
              subject ? parse_name(*subject).get() : X509_REQ_get_subject_name(request.get()));
  const X509_PUBKEY* info = X509_REQ_get_X509_PUBKEY(request.get());
  if (const auto key = asn1::key_of(info)) {
    set_hash_based_key(certificate, *key);
    verify(Format::x509, *key, MemorySource{der});
    return;
  }
  EVP_PKEY* key = X509_REQ_get0_pubkey(request.get());
  if (key == nullptr) {
    throw Error{Failure::usage,
                "libcrypto cannot read the request's key, of type " + asn1::algorithm_name(info),
                "ask for a request with a hash-based, RSA, EC or EdDSA key"};
  }
  if (X509_REQ_verify(request.get(), key) != 1) {
    throw Error{Failure::invalid, "the request is not signed by the key that it holds",
                "ask for the request again"};
  }
  must(X509_set_pubkey(certificate, key) == 1);
}

void take_key_file(X509* certificate, const Applicant& applicant) {
  const std::vector<Block> blocks = unarmour(applicant.key_file, "the public key file");
  const auto bare = asn1::decode(blocks.front().bytes, d2i_X509_PUBKEY, X509_PUBKEY_free);
  const auto earlier = decode_certificate(blocks.front().bytes);
  const X509_PUBKEY* info = earlier ? X509_get_X509_PUBKEY(earlier.get()) : bare.get();
  if (blocks.size() == 1 && info != nullptr && !asn1::key_of(info) &&
      X509_set_pubkey(certificate, X509_PUBKEY_get0(info)) == 1)
    return;
  set_hash_based_key(certificate,
                     with_hss_prefix(read_public_key(applicant.key_file, applicant.scheme)));
}

}  // namespace

Bytes key_identifier_of(X509* certificate) {
  const ASN1_OCTET_STRING* stated = X509_get0_subject_key_id(certificate);
  return stated != nullptr ? to_bytes(asn1::view(stated)) : computed_key_identifier(certificate);
}

Owned<X509> decode_issuer(ByteView der, const PublicKey& key, std::uint32_t usage) {
  check_format_fits(Format::x509, key);
  const auto refusal = [](const std::string& cause) {
    return Error{Failure::usage, cause,
                 "give as --issuer this key's own CA certificate, as \"hbsign cert self-sign\" or "
                 "\"cert issue --ca\" makes it"};
  };
  auto issuer = decode_certificate(der);
  if (!issuer) throw refusal("the issuer's file is not a well-formed certificate");
  if (asn1::key_of(X509_get_X509_PUBKEY(issuer.get())) != key) {
    throw refusal("the issuer's certificate is for another key");
  }
  if (X509_check_ca(issuer.get()) != 1 || (X509_get_key_usage(issuer.get()) & usage) == 0) {
    throw refusal(std::string{"the issuer's certificate does not allow it to sign "} +
                  (usage == KU_CRL_SIGN ? "revocation lists" : "certificates"));
  }
  return issuer;
}

Bytes self_signed_body(const PublicKey& key, const CertificateFields& fields) {
  const auto certificate = own(X509_new(), X509_free);
  set_hash_based_key(certificate.get(), key);
  set_subject(certificate.get(), parse_name(fields.subject.value_or("")).get());
  return finish_body(certificate.get(), key.scheme, nullptr, fields);
}

Bytes request_body(const PublicKey& key, const std::string& subject,
                   const std::vector<std::string>& extensions) {
  check_format_fits(Format::x509, key);
  const auto request = own(X509_REQ_new(), X509_REQ_free);
  must(X509_REQ_set_version(request.get(), X509_REQ_VERSION_1) == 1);
  must(X509_REQ_set_subject_name(request.get(), parse_name(subject).get()) == 1);
  set_key(X509_REQ_get_X509_PUBKEY(request.get()), key);

  Extensions wanted;
  for (const std::string& text : extensions) wanted.set(text);
  wanted.check_they_agree();
  wanted.check_usage_is_for_signatures();
  if (sk_X509_EXTENSION_num(wanted.list()) > 0)
    must(X509_REQ_add_extensions(request.get(), wanted.list()) == 1);
  return asn1::encode(request.get(), i2d_re_X509_REQ_tbs);
}

Bytes issued_body(const PublicKey& key, ByteView issuer_der, const Applicant& applicant,
                  const CertificateFields& fields) {
  const auto issuer = decode_issuer(issuer_der, key, KU_KEY_CERT_SIGN);
  const auto certificate = own(X509_new(), X509_free);
  if (applicant.request.empty()) {
    set_subject(certificate.get(), parse_name(fields.subject.value_or("")).get());
    take_key_file(certificate.get(), applicant);
  } else {
    take_request(certificate.get(), applicant.request, fields.subject);
  }
  return finish_body(certificate.get(), key.scheme, issuer.get(), fields);
}

std::vector<std::string> doubts_about(ByteView body, ByteView issuer_der, ByteView request_der) {
  const auto certificate = decode_certificate(with_blank_signature(body));
  must(certificate != nullptr);
  std::vector<std::string> doubts;
  if ((X509_get_extension_flags(certificate.get()) & EXFLAG_CRITICAL) != 0) {
    doubts.emplace_back(
        "\"hbsign verify --ca\" will refuse this certificate, as will every verifier that does not "
        "know its critical extension");
  }
  if (const auto issuer = decode_certificate(issuer_der)) {
    const ASN1_TIME* end = X509_get0_notAfter(issuer.get());
    if (ASN1_TIME_compare(end, X509_get0_notAfter(certificate.get())) < 0) {
      doubts.push_back("the certificate outlives its issuer's, so its chain fails from " +
                       time_text(end) + " on, unless that is renewed");
    }
  }
  if (request_der.empty()) return doubts;
  const Owned<X509_EXTENSIONS> asked{X509_REQ_get_extensions(decode_request(request_der).get()),
                                     free_extensions};
  for (int i = 0; i < sk_X509_EXTENSION_num(asked.get()); ++i) {
    X509_EXTENSION* wanted = sk_X509_EXTENSION_value(asked.get(), i);
    const ASN1_OBJECT* kind = X509_EXTENSION_get_object(wanted);
    auto* got = X509_get_ext(certificate.get(), X509_get_ext_by_OBJ(certificate.get(), kind, -1));
    if (got != nullptr &&
        ASN1_STRING_cmp(X509_EXTENSION_get_data(got), X509_EXTENSION_get_data(wanted)) == 0)
      continue;
    doubts.push_back("the request's extension " + in_quotes(asn1::name_of(kind)) +
                     " is not copied; grant it with --extension");
  }
  return doubts;
}

std::optional<std::string> serial_in(ByteView body) {
  const auto certificate = decode_certificate(with_blank_signature(body));
  if (!certificate) return std::nullopt;
  return serial_text(X509_get0_serialNumber(certificate.get()));
}

std::string subject_of(ByteView der) {
  if (const auto request = asn1::decode(der, d2i_X509_REQ, X509_REQ_free))
    return name_text(X509_REQ_get_subject_name(request.get()));
  if (const auto certificate = decode_certificate(der))
    return name_text(X509_get_subject_name(certificate.get()));
  throw Error{Failure::usage, "a certificate is not well-formed", "check each file"};
}

// strptime() is lenient, so only text that comes back the same is a date.
std::time_t parse_time(const std::string& text) {
  const std::string full = text.find('T') == text.npos ? text + "T00:00:00Z" : text;
  std::tm parts{};
  if (strptime(full.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) != nullptr && parts.tm_year >= 50) {
    const std::time_t time = timegm(&parts);
    if (time <= last_second_of9999 && time_text(time_of(time).get()) == full) return time;
  }
  throw Error{Failure::usage, in_quotes(text) + " is not a date from 1950 on",
              "write 2030-01-31 or 2030-01-31T12:00:00Z"};
}

}  // namespace hbsign::formats

#include "formats/x509/certificate.hpp"

#include <openssl/bn.h>

#include <algorithm>

#include "formats/codec/armour.hpp"
#include "formats/x509/extensions.hpp"

namespace hbsign::formats {
namespace {

using asn1::sequence;

constexpr int max_serial_bits = 159;  // RFC 5280, Section 4.1.2.2: positive, in at most 20 bytes.
constexpr std::uint8_t certificate_version_3 = 2;
constexpr std::uint8_t request_version_1 = 0;

// Whom a certificate is about, as DER.
struct Subject {
  Bytes name;
  Bytes key_info;
};

Bytes encode_serial(ByteView serial) {
  const auto number =
      asn1::own(BN_bin2bn(serial.data(), static_cast<int>(serial.size()), nullptr), BN_free);
  if (BN_is_zero(number.get()) == 1 || BN_num_bits(number.get()) > max_serial_bits) {
    throw Error{Failure::usage, "a serial number must be positive and fit in 159 bits",
                "leave out --serial for a random one"};
  }
  return asn1::integer(number.get());
}

Bytes encode_validity(const X509* issuer, const CertificateFields& fields, bool is_ca) {
  const std::time_t usual_days = issuer == nullptr ? root_days : is_ca ? ca_days : leaf_days;
  const std::time_t days = std::min(usual_days, fields.most_default_days);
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
  Bytes not_after = encode_time(end);
  if (issuer != nullptr) {
    const ASN1_TIME* issuers_end = X509_get0_notAfter(issuer);
    if (ASN1_TIME_cmp_time_t(issuers_end, fields.not_before) != 1) {
      throw Error{Failure::usage,
                  "the issuer's certificate ends on " + time_text(issuers_end) +
                      ", before this one would start",
                  "renew the issuer's certificate first, or check the clock and --not-before"};
    }
    if (!fields.not_after && ASN1_TIME_cmp_time_t(issuers_end, end) == -1)
      not_after = asn1::encode(issuers_end, i2d_ASN1_TIME);
  }
  return sequence({encode_time(fields.not_before), not_after});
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
  if (!key_in(certificate.get()) &&
      EVP_PKEY_get_security_bits(X509_get0_pubkey(certificate.get())) < fewest_security_bits) {
    throw refusal("its key has less than 112 bits of security", "ask for a stronger key");
  }
}

// TBSCertificate of RFC 5280, Section 4.1. `issuer` is null if it is self-signed.
Bytes certificate_body(const Subject& subject, Scheme scheme, X509* issuer,
                       const CertificateFields& fields) {
  const Bytes serial = encode_serial(fields.serial);
  const auto key = asn1::decode(subject.key_info, d2i_X509_PUBKEY, X509_PUBKEY_free);
  asn1::must(key != nullptr);
  const auto [extensions, is_ca] = certificate_extensions(key.get(), issuer, fields);
  Bytes body =
      sequence({element(asn1::constructed0, {asn1::small_integer(certificate_version_3)}), serial,
                asn1::algorithm_identifier(scheme),
                issuer != nullptr ? asn1::encode(X509_get_subject_name(issuer), i2d_X509_NAME)
                                  : subject.name,
                encode_validity(issuer, fields, is_ca), subject.name, subject.key_info,
                element(asn1::constructed3, {extensions})});
  check_fits_a_path(body);
  return body;
}

asn1::Owned<X509_REQ> given_request(ByteView der) {
  if (auto request = decode_request(der)) return request;
  throw Error{Failure::usage, "the request file is not a well-formed certification request",
              "make one with \"hbsign cert request\" or \"openssl req -new\""};
}

Bytes hash_based_key_info(const PublicKey& key) {
  check_format_fits(Format::x509, key);
  return to_der(key);
}

Subject subject_of_request(const Bytes& der, const std::optional<std::string>& new_name) {
  const auto request = given_request(der);
  const X509_NAME* its_name = X509_REQ_get_subject_name(request.get());
  if (!new_name && X509_NAME_entry_count(its_name) == 0)
    throw Error{Failure::usage, "the request has an empty subject", "name one with --subject"};
  Subject subject{new_name ? parse_name(*new_name) : asn1::encode(its_name, i2d_X509_NAME), {}};
  const X509_PUBKEY* info = X509_REQ_get_X509_PUBKEY(request.get());
  if (const auto key = asn1::key_of(info)) {
    subject.key_info = hash_based_key_info(*key);
    verify(Format::x509, *key, MemorySource{der});
    return subject;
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
  return {subject.name, asn1::encode(key, i2d_PUBKEY)};
}

Bytes key_info_in_file(const Applicant& applicant) {
  const std::vector<Block> blocks = unarmour(applicant.key_file, "the public key file");
  const auto bare = asn1::decode(blocks.front().bytes, d2i_X509_PUBKEY, X509_PUBKEY_free);
  const auto earlier = decode_certificate(blocks.front().bytes);
  const X509_PUBKEY* info = earlier ? X509_get_X509_PUBKEY(earlier.get()) : bare.get();
  if (blocks.size() == 1 && info != nullptr && !asn1::key_of(info) &&
      X509_PUBKEY_get0(info) != nullptr)
    return asn1::encode(X509_PUBKEY_get0(info), i2d_PUBKEY);
  return hash_based_key_info(read_public_key(applicant.key_file, applicant.scheme));
}

}  // namespace

asn1::Owned<X509> decode_issuer(ByteView der, const PublicKey& key, std::uint32_t usage) {
  check_format_fits(Format::x509, key);
  const auto refusal = [](const std::string& cause) {
    return Error{Failure::usage, cause,
                 "give as --issuer this key's own CA certificate, as \"hbsign cert self-sign\" or "
                 "\"cert issue --ca\" makes it"};
  };
  auto issuer = decode_certificate(der);
  if (!issuer) throw refusal("the issuer's file is not a well-formed certificate");
  if (key_in(issuer.get()) != key) throw refusal("the issuer's certificate is for another key");
  if (X509_check_ca(issuer.get()) != 1 || (X509_get_key_usage(issuer.get()) & usage) == 0) {
    throw refusal(std::string{"the issuer's certificate does not allow it to sign "} +
                  (usage == KU_CRL_SIGN ? "revocation lists" : "certificates"));
  }
  return issuer;
}

Bytes self_signed_body(const PublicKey& key, const CertificateFields& fields) {
  const Subject itself{parse_name(fields.subject.value_or("")), hash_based_key_info(key)};
  return certificate_body(itself, key.scheme, nullptr, fields);
}

// CertificationRequestInfo of RFC 2986, Section 4.1.
Bytes request_body(const PublicKey& key, const std::string& subject,
                   const std::vector<std::string>& extensions) {
  const Subject itself{parse_name(subject), hash_based_key_info(key)};
  const Bytes wanted = request_extensions(extensions);
  const Bytes attribute = sequence({asn1::object(NID_ext_req), asn1::set({wanted})});
  return sequence({asn1::small_integer(request_version_1), itself.name, itself.key_info,
                   element(asn1::constructed0, {wanted.empty() ? Bytes{} : attribute})});
}

Bytes issued_body(const PublicKey& key, ByteView issuer_der, const Applicant& applicant,
                  const CertificateFields& fields) {
  const auto issuer = decode_issuer(issuer_der, key, KU_KEY_CERT_SIGN);
  const Subject subject =
      applicant.request.empty()
          ? Subject{parse_name(fields.subject.value_or("")), key_info_in_file(applicant)}
          : subject_of_request(applicant.request, fields.subject);
  return certificate_body(subject, key.scheme, issuer.get(), fields);
}

std::vector<std::string> doubts_about(ByteView body, ByteView issuer_der, ByteView request_der) {
  const auto certificate = decode_certificate(with_blank_signature(body));
  asn1::must(certificate != nullptr);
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
  const asn1::Owned<X509_EXTENSIONS> asked{
      X509_REQ_get_extensions(given_request(request_der).get()), free_extensions};
  for (X509_EXTENSION* wanted : asn1::members<X509_EXTENSION>(asked.get())) {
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
  if (const auto request = decode_request(der))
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
    const std::time_t time = timegm(&parts);  // It moves 31 February into March.
    if (time <= last_second_of9999 && time_text(parts) == full) return time;
  }
  throw Error{Failure::usage, in_quotes(text) + " is not a date from 1950 on",
              "write 2030-01-31 or 2030-01-31T12:00:00Z"};
}

}  // namespace hbsign::formats

#include <openssl/bn.h>

#include "formats/x509/extensions.hpp"

namespace hbsign::formats {
namespace {

constexpr std::uint8_t list_version_2 = 1;
// With the longest signature and as PEM, such a list is still below max_certificate_size.
constexpr std::size_t max_list_body = 640 << 10;

// Serial and list numbers mean nothing across issuers, so both name and key must be this one's.
void check_issued_by(const PublicKey& key, const X509* issuer, ByteView der,
                     const X509_NAME* named_issuer, const std::string& what) {
  const auto refusal = [&](const std::string& cause) {
    return Error{Failure::usage, what + cause,
                 "check that it comes from this issuer, and is whole"};
  };
  if (X509_NAME_cmp(named_issuer, X509_get_subject_name(issuer)) != 0) {
    throw refusal(" was issued by " + in_quotes(name_text(named_issuer)) + ", not by " +
                  in_quotes(name_text(X509_get_subject_name(issuer))));
  }
  try {
    verify_x509(Format::x509, key, MemorySource{to_bytes(der)}, {});
  } catch (const Error& error) {
    throw error.failure() == Failure::invalid ? refusal(" is not signed by this key") : error;
  }
}

// The previous list, or an empty one.
asn1::Owned<X509_CRL> list_to_continue(const PublicKey& key, const X509* issuer,
                                       const ListFields& fields) {
  if (!fields.previous) return asn1::own(X509_CRL_new(), X509_CRL_free);
  const Bytes der =
      fields.previous_is_body ? with_blank_signature(*fields.previous) : *fields.previous;
  auto list = decode_list(der);
  if (!list || !number_of(list.get())) {
    throw Error{Failure::usage, "the previous list is not a revocation list with a number",
                "give the last list that this issuer made"};
  }
  if (!fields.previous_is_body)
    check_issued_by(key, issuer, der, X509_CRL_get_issuer(list.get()), "the previous list");
  const ASN1_TIME* made = X509_CRL_get0_lastUpdate(list.get());
  if (ASN1_TIME_cmp_time_t(made, fields.this_update) == 1) {
    throw Error{Failure::usage,
                "the previous list is dated " + time_text(made) + ", so verifiers would prefer it",
                "check this machine's clock"};
  }
  return list;
}

}  // namespace

Bytes encode_time(std::time_t time) {
  return asn1::encode(asn1::own(ASN1_TIME_set(nullptr, time), ASN1_TIME_free).get(), i2d_ASN1_TIME);
}

asn1::Owned<BIGNUM> number_of(const X509_CRL* list) {
  const asn1::Owned<ASN1_INTEGER> number{
      static_cast<ASN1_INTEGER*>(X509_CRL_get_ext_d2i(list, NID_crl_number, nullptr, nullptr)),
      ASN1_INTEGER_free};
  return {number ? ASN1_INTEGER_to_BN(number.get(), nullptr) : nullptr, BN_free};
}

std::optional<ListSummary> examine_list(ByteView body) {
  const auto list = decode_list(with_blank_signature(body));
  if (!list) return std::nullopt;
  const auto number = number_of(list.get());
  Bytes digits(number ? static_cast<std::size_t>(BN_num_bytes(number.get())) : 0);
  if (number) BN_bn2bin(number.get(), digits.data());
  const std::vector<std::string> serials = revoked_serials(list.get());
  return ListSummary{name_text(X509_CRL_get_issuer(list.get())),
                     {digits.size(), digits},
                     {serials.begin(), serials.end()}};
}

// TBSCertList of RFC 5280, Section 5.1.
Bytes revocation_list_body(const PublicKey& key, ByteView issuer_der, const ListFields& fields) {
  const auto issuer = decode_issuer(issuer_der, key, KU_CRL_SIGN);
  if (fields.next_update <= fields.this_update) {
    throw Error{Failure::usage, "the list would be out of date at once",
                "give --next-update a date in the future"};
  }
  const auto list = list_to_continue(key, issuer.get(), fields);
  const std::vector<std::string> earlier = revoked_serials(list.get());
  std::set<std::string> listed{earlier.begin(), earlier.end()};
  Bytes entries;
  for (const X509_REVOKED* entry : asn1::members<X509_REVOKED>(X509_CRL_get_REVOKED(list.get())))
    append(entries, asn1::encode(entry, i2d_X509_REVOKED));
  const Bytes now = encode_time(fields.this_update);
  for (const Bytes& der : fields.revoked) {
    const Bytes bare = bare_certificate(der);
    const auto certificate = decode_certificate(bare);
    check_issued_by(key, issuer.get(), bare, X509_get_issuer_name(certificate.get()),
                    title_of(certificate.get()));
    const ASN1_INTEGER* serial = X509_get0_serialNumber(certificate.get());
    if (listed.insert(serial_text(serial)).second)
      append(entries, asn1::sequence({asn1::encode(serial, i2d_ASN1_INTEGER), now}));
  }
  // Section 5.1.2.6: a list without entries leaves the field out.
  if (!entries.empty()) entries = asn1::sequence({entries});

  const auto number = fields.previous ? number_of(list.get()) : asn1::own(BN_new(), BN_free);
  asn1::must(BN_add_word(number.get(), 1) == 1);
  Bytes body =
      asn1::sequence({asn1::small_integer(list_version_2), asn1::algorithm_identifier(key.scheme),
                      asn1::encode(X509_get_subject_name(issuer.get()), i2d_X509_NAME), now,
                      encode_time(fields.next_update), entries,
                      element(asn1::constructed0, {list_extensions(issuer.get(), number.get())})});
  if (body.size() > max_list_body) {
    throw Error{Failure::usage, "the list would be larger than the limit of 640 KiB",
                "revoke the issuer's own certificate, and go on with a new one"};
  }
  return body;
}

}  // namespace hbsign::formats

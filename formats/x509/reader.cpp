#include "formats/x509/x509.hpp"

#include <openssl/x509v3.h>

#include <array>
#include <ctime>

#include "formats/codec/armour.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::formats {
namespace {

// The first element of the outer SEQUENCE, exactly as it stands in the file.
Bytes to_be_signed(ByteView der) {
  const std::optional<asn1::Header> outer = asn1::read_header(der);
  const ByteView rest = outer && !outer->indefinite ? der.subspan(outer->size) : ByteView{};
  const std::optional<asn1::Header> inner = asn1::read_header(rest);
  if (!inner || inner->indefinite || inner->value_size > rest.size() - inner->size) {
    throw malformed("the certificate or request is not in DER");
  }
  return to_bytes(rest.first(inner->size + inner->value_size));
}

// All three are a body, an algorithm and a signature.
Container open_signed(ByteView der, const X509_ALGOR* algorithm, const ASN1_BIT_STRING* signature,
                      Facts facts, std::vector<std::string> fields) {
  const std::optional<Scheme> scheme = asn1::scheme_of(algorithm);
  if (!scheme) {
    throw Error{
        Failure::invalid,
        "the signature is " + asn1::name_of(algorithm->algorithm) + ", not HSS, XMSS or XMSS^MT",
        "check classical signatures with a tool such as \"openssl verify\""};
  }
  if (algorithm->parameter != nullptr) {
    throw malformed("the signature algorithm has parameters, which RFC 9802 forbids");
  }
  // The count of unused bits stands just before them.
  const ByteView bits = asn1::view(signature);
  const Bytes encoded = asn1::encode(signature, i2d_ASN1_BIT_STRING);
  if (encoded[encoded.size() - bits.size() - 1] != 0)
    throw malformed("the signature is not whole bytes");
  const FoundSignature found{*scheme, to_bytes(bits), stream_of(to_be_signed(der)),
                             std::move(facts)};
  return {.signatures = {found},
          .signed_fields = std::move(fields),
          .unsigned_fields = {"outer signature algorithm"}};
}

Container open_certificate(ByteView der, X509* certificate) {
  const ASN1_BIT_STRING* signature = nullptr;
  const X509_ALGOR* algorithm = nullptr;
  X509_get0_signature(&signature, &algorithm, certificate);
  // RFC 5280, Section 4.1.1.2. Only the inner one is signed.
  if (X509_ALGOR_cmp(algorithm, X509_get0_tbs_sigalg(certificate)) != 0) {
    throw malformed("the certificate names two different signature algorithms");
  }
  return open_signed(der, algorithm, signature, certificate_facts(certificate),
                     {"serial", "signature algorithm", "issuer", "validity", "subject",
                      "subject key", "extensions"});
}

Container open_request(ByteView der, X509_REQ* request) {
  const ASN1_BIT_STRING* signature = nullptr;
  const X509_ALGOR* algorithm = nullptr;
  X509_REQ_get0_signature(request, &signature, &algorithm);
  const Facts facts{{"type", std::string{"request"}},
                    {"subject", name_text(X509_REQ_get_subject_name(request))},
                    {"subject_key", key_kind(X509_REQ_get_X509_PUBKEY(request))}};
  return open_signed(der, algorithm, signature, facts, {"subject", "subject key", "attributes"});
}

Container open_list(ByteView der, X509_CRL* list) {
  const ASN1_BIT_STRING* signature = nullptr;
  const X509_ALGOR* algorithm = nullptr;
  X509_CRL_get0_signature(list, &signature, &algorithm);
  // RFC 5280, Section 5.1.1.2. OpenSSL 3.0 does not hand out the inner one, which follows at most
  // a version of three bytes.
  const Bytes body = to_be_signed(der);
  const std::size_t inner = text_of(body).find(text_of(asn1::encode(algorithm, i2d_X509_ALGOR)));
  if (inner != asn1::read_header(body).value_or(asn1::Header{}).size +
                   (X509_CRL_get_version(list) == X509_CRL_VERSION_1 ? 0 : 3)) {
    throw malformed("the revocation list names two different signature algorithms");
  }

  Facts facts{{"type", std::string{"revocation list"}},
              {"issuer", name_text(X509_CRL_get_issuer(list))},
              {"this_update", time_text(X509_CRL_get0_lastUpdate(list))}};
  if (const ASN1_TIME* next = X509_CRL_get0_nextUpdate(list)) {
    facts.emplace_back("next_update", time_text(next));
  }
  if (const auto number = number_of(list); number && BN_num_bits(number.get()) <= BN_BITS2) {
    facts.emplace_back("list_number", std::uint64_t{BN_get_word(number.get())});
  }
  facts.emplace_back("revoked", revoked_serials(list));
  return open_signed(der, algorithm, signature, facts,
                     {"signature algorithm", "issuer", "dates", "entries", "extensions"});
}

}  // namespace

std::string time_text(const ASN1_TIME* time) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(time, &parts) != 1) throw malformed("a date in the certificate is malformed");
  return time_text(parts);
}

std::string time_text(const std::tm& parts) {
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::string serial_text(const ASN1_INTEGER* serial) {
  return (ASN1_STRING_type(serial) == V_ASN1_NEG_INTEGER ? "-" : "") + to_hex(asn1::view(serial));
}

std::vector<std::string> revoked_serials(X509_CRL* list) {
  std::vector<std::string> serials;
  for (const X509_REVOKED* entry : asn1::members<X509_REVOKED>(X509_CRL_get_REVOKED(list)))
    serials.push_back(serial_text(X509_REVOKED_get0_serialNumber(entry)));
  return serials;
}

std::string key_kind(const X509_PUBKEY* info) {
  const std::optional<PublicKey> key = asn1::key_of(info);
  return key ? name_of(key->scheme) : asn1::algorithm_name(info);
}

std::string title_of(const X509* certificate) {
  return "the certificate of " + in_quotes(name_text(X509_get_subject_name(certificate)));
}

Facts certificate_facts(X509* certificate) {
  return {{"type", std::string{"certificate"}},
          {"subject", name_text(X509_get_subject_name(certificate))},
          {"issuer", name_text(X509_get_issuer_name(certificate))},
          {"serial", serial_text(X509_get0_serialNumber(certificate))},
          {"not_before", time_text(X509_get0_notBefore(certificate))},
          {"not_after", time_text(X509_get0_notAfter(certificate))},
          {"ca", (X509_get_extension_flags(certificate) & EXFLAG_CA) != 0},
          {"subject_key", key_kind(X509_get_X509_PUBKEY(certificate))}};
}

asn1::Owned<X509> decode_certificate(ByteView der) {
  return asn1::decode(der, d2i_X509_AUX, X509_free);
}

asn1::Owned<X509_REQ> decode_request(ByteView der) {
  return asn1::decode(der, d2i_X509_REQ, X509_REQ_free);
}

asn1::Owned<X509_CRL> decode_list(ByteView der) {
  return asn1::decode(der, d2i_X509_CRL, X509_CRL_free);
}

std::optional<PublicKey> key_in(const X509* certificate) {
  return asn1::key_of(X509_get_X509_PUBKEY(certificate));
}

Bytes bare_certificate(ByteView der) {
  const auto certificate = decode_certificate(der);
  if (!certificate) throw malformed("a certificate is not well formed");
  return asn1::encode(certificate.get(), i2d_X509);
}

Bytes with_blank_signature(ByteView body) {
  return asn1::sequence({body, asn1::algorithm_identifier(Scheme::hss), asn1::bit_string({})});
}

void free_certificates(STACK_OF(X509) * certificates) { sk_X509_pop_free(certificates, X509_free); }

Bytes read_x509_file(const Source& file) {
  if (file.size() > max_certificate_size) {
    throw Error{Failure::usage, "the certificate is larger than the limit of 1 MiB",
                "check that this is the right file"};
  }
  return read_all(file);
}

Container open_x509(const Source& file, Scheme, const ContentFile&) {
  const Bytes der = unarmour_signed(read_x509_file(file), "the certificate file");
  if (const auto certificate = asn1::decode(der, d2i_X509, X509_free))
    return open_certificate(der, certificate.get());
  if (const auto request = decode_request(der)) return open_request(der, request.get());
  if (const auto list = decode_list(der)) return open_list(der, list.get());
  throw malformed(
      "the file is not a well-formed X.509 certificate or request, nor a revocation list");
}

// An audit counts the signature of such a file all the same, so the reader lets it pass.
Verified verify_x509(Format, const PublicKey& key, const Source& file, const VerifyOptions&) {
  const Container container = open_x509(file, key.scheme, nullptr);
  const Bytes bytes = read_all(file);
  if (contains_pem(bytes) && !is_text(bytes)) {
    throw malformed("the DER has a PEM block inside it, which other tools would read instead");
  }
  return accept_any(container, key);
}

bool is_x509(ByteView der) {
  return asn1::decode(der, d2i_X509, X509_free) || decode_request(der) || decode_list(der);
}

}  // namespace hbsign::formats

#include "formats/x509/trust.hpp"

#include <algorithm>
#include <set>

#include "formats/cms/cms.hpp"
#include "formats/codec/armour.hpp"
#include "formats/x509/name.hpp"
#include "formats/x509/path.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

// Other tools pass over a block with a foreign label, so its content must not count for us.
std::vector<Bytes> read_all_of_kind(ByteView file, const std::string& subject,
                                    const std::string& kind, const std::set<std::string>& labels,
                                    bool (*is_of_kind)(ByteView)) {
  const auto other_kind = [&](const std::string& label) {
    const std::string what = label.empty() ? "something" : "a block " + in_quotes(label);
    return Error{Failure::usage, subject + " holds " + what + " that is not a well-formed " + kind,
                 "give a file of " + kind + "s alone, as PEM or DER"};
  };
  std::vector<Bytes> found;
  for (Block& block : unarmour(file, subject)) {
    const bool is_foreign = !block.label.empty() && !labels.contains(block.label);
    if (is_foreign || !is_of_kind(block.bytes)) throw other_kind(block.label);
    if (contains_pem(block.bytes)) {
      throw Error{Failure::usage, subject + " has a PEM block inside",
                  "do not use it: other tools would show that block in its place"};
    }
    found.push_back(std::move(block.bytes));
  }
  return found;
}

std::vector<Bytes> chain_in(const Source& file) {
  const Bytes bytes = read_x509_file(file);
  try {
    return read_certificates(bytes, "the file");
  } catch (const Error& error) {
    throw malformed(error.what());
  }
}

Verified verify_certificate(const PathValidator& validator, const Source& file) {
  const std::vector<Bytes> chain = chain_in(file);
  const Path path = validator.validate(chain.front(), chain);
  // The verdict is on the file, and a stricter reader of PEM may see any of its blocks as the
  // first.
  for (const Bytes& der : chain) {
    if (path.certificates.contains(bare_certificate(der))) continue;
    throw Error{Failure::invalid,
                title_of(decode_certificate(der).get()) + " is in the file, but not on the path",
                "give the certificate and its chain alone"};
  }
  Verified verified{"", 0, 0, certificate_facts(decode_certificate(chain.front()).get())};
  if (path.issuer_key) {  // libcrypto gives no index, and does not insist on RFC 9802's encoding.
    const MemorySource certificate{bare_certificate(chain.front())};
    verified = verify_x509(Format::x509, *path.issuer_key, certificate, {});
  }
  verified.facts.insert(verified.facts.end(), path.facts.begin(), path.facts.end());
  return verified;
}

}  // namespace

std::vector<Bytes> read_certificates(ByteView file, const std::string& subject) {
  return read_all_of_kind(file, subject, "certificate",
                          {"CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE"},
                          [](ByteView der) { return decode_certificate(der) != nullptr; });
}

std::vector<Bytes> read_revocation_lists(ByteView file, const std::string& subject) {
  return read_all_of_kind(file, subject, "revocation list", {"X509 CRL"}, [](ByteView der) {
    return asn1::decode(der, d2i_X509_CRL, X509_CRL_free) != nullptr;
  });
}

std::vector<Bytes> read_certificates_to_revoke(ByteView file, const std::string& subject) {
  std::vector<Bytes> all = read_certificates(file, subject);
  std::vector<asn1::Owned<X509>> decoded;
  decoded.reserve(all.size());
  for (const Bytes& der : all) decoded.push_back(decode_certificate(der));
  for (const auto& issuer : decoded) {
    const auto is_below = [&](const auto& other) {
      return other != issuer && X509_NAME_cmp(X509_get_issuer_name(other.get()),
                                              X509_get_subject_name(issuer.get())) == 0;
    };
    if (std::ranges::none_of(decoded, is_below)) continue;
    throw Error{Failure::usage,
                subject + " is a chain, so " + title_of(issuer.get()) +
                    " would be revoked with what it issued",
                "give each certificate that is meant in a file of its own"};
  }
  return all;
}

std::optional<std::string> doubt_about_dates(ByteView file, std::time_t time) try {
  for (const Block& block : unarmour(file, "the file")) {
    const auto certificate = decode_certificate(block.bytes);
    if (!certificate) continue;
    const ASN1_TIME* start = X509_get0_notBefore(certificate.get());
    const ASN1_TIME* end = X509_get0_notAfter(certificate.get());
    const std::string title = title_of(certificate.get());
    if (ASN1_TIME_cmp_time_t(end, time) == -1) return title + " expired on " + time_text(end);
    if (ASN1_TIME_cmp_time_t(start, time) == 1) {
      return title + " is not valid before " + time_text(start);
    }
  }
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // Whoever needs the file says what is wrong with it.
}

Verified verify(Format format, const Trust& trust, const Source& file, const Policy& policy) {
  if (format == Format::x509) return verify_certificate(PathValidator{trust}, file);
  if (format == Format::cms) return verify_certified_cms(PathValidator{trust}, file, policy);
  throw Error{Failure::usage,
              "the format " + std::string{name_of(format)} + " carries no certificates",
              "verify it with the signer's public key"};
}

}  // namespace hbsign::formats

#include "formats/x509/trust.hpp"

#include <algorithm>
#include <set>

#include "formats/cms/cms.hpp"
#include "formats/codec/armour.hpp"
#include "formats/x509/path.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

// Other tools pass over a block with a foreign label, so its content must not count for us.
bool is_certificate(const Block& block) {
  const std::set<std::string> labels{"", "CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE"};
  return labels.contains(block.label) && decode_certificate(block.bytes);
}

bool is_list(const Block& block) {
  return (block.label.empty() || block.label == "X509 CRL") && decode_list(block.bytes);
}

std::vector<Bytes> all_of_kind(ByteView file, const std::string& subject, const std::string& kind,
                               bool (*is_of_kind)(const Block&)) {
  std::vector<Bytes> found;
  for (Block& block : unarmour(file, subject)) {
    if (!is_of_kind(block)) {
      std::string cause = subject + " holds ";
      cause += block.label.empty() ? "something" : "a block " + in_quotes(block.label);
      throw Error{Failure::usage, cause.append(" that is not a well-formed ").append(kind),
                  "give a file of " + kind + "s alone, as PEM or DER"};
    }
    found.push_back(std::move(block.bytes));
  }
  return found;
}

std::vector<Bytes> chain_in(ByteView file) try {
  return read_certificates(file, "the file");
} catch (const Error& error) {
  throw malformed(error.what());
}

Verified verify_certificate(const PathValidator& validator, const Source& file) {
  const std::vector<Bytes> chain = chain_in(read_x509_file(file));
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

void Trust::add_keyring(ByteView file, const std::string& subject) {
  const auto is_either = [](const Block& block) { return is_certificate(block) || is_list(block); };
  for (Bytes& der : all_of_kind(file, subject, "certificate", is_either))
    (decode_certificate(der) ? certificates : lists).push_back(std::move(der));
}

std::vector<Bytes> read_certificates(ByteView file, const std::string& subject) {
  return all_of_kind(file, subject, "certificate", is_certificate);
}

std::vector<Bytes> read_revocation_lists(ByteView file, const std::string& subject) {
  return all_of_kind(file, subject, "revocation list", is_list);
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

std::optional<std::string> doubt_about_dates(ByteView file, std::time_t from,
                                             std::time_t until) try {
  for (const Block& block : unarmour(file, "the file")) {
    const auto certificate = decode_certificate(block.bytes);
    if (!certificate) continue;
    const ASN1_TIME* start = X509_get0_notBefore(certificate.get());
    const ASN1_TIME* end = X509_get0_notAfter(certificate.get());
    const std::string title = title_of(certificate.get());
    if (ASN1_TIME_cmp_time_t(end, from) == -1) return title + " expired on " + time_text(end);
    if (ASN1_TIME_cmp_time_t(start, until) == 1) {
      return title + " is not valid before " + time_text(start);
    }
  }
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // Whoever needs the file says what is wrong with it.
}

void check_dates(Format format, ByteView key_file, const PublicKey& key, const Source& file) {
  const Bytes signed_file = format == Format::x509 ? read_x509_file(file) : Bytes{};
  if (format == Format::x509) {
    const auto certificate = decode_certificate(unarmour_signed(signed_file, "the file"));
    if (certificate && key_in(certificate.get()) == with_hss_prefix(key)) return;
  }
  const std::time_t now = std::time(nullptr);
  for (const ByteView one : {key_file, ByteView{signed_file}}) {
    if (const auto doubt = doubt_about_dates(one, now, now)) {
      throw Error{Failure::invalid, *doubt,
                  "ask for a current certificate; to trust a key whatever its dates, write it out "
                  "with \"hbsign pubkey --from\", or judge a chain with --ca and --at"};
    }
  }
}

Verified verify(Format format, const Trust& trust, const Source& file,
                const VerifyOptions& options) {
  const Purpose purpose =
      trust.purpose.value_or(format == Format::cms ? Purpose::code_signing : Purpose::any);
  if (format == Format::x509) return verify_certificate({trust, purpose}, file);
  if (format == Format::cms) return verify_certified_cms({trust, purpose}, file, options);
  throw Error{Failure::usage,
              "the format " + std::string{name_of(format)} + " carries no certificates",
              "verify it with the signer's public key"};
}

}  // namespace hbsign::formats

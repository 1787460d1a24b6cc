// The verdict on CMS whose signer is known only by a certificate.
#include "formats/cms/signed_data.hpp"
#include "formats/x509/path.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

// What CMS_verify() does, but for one signer and with the content as a stream.
void check_classical(CMS_SignerInfo* signer, X509* certificate, const SignedData& data) {
  const EVP_PKEY* key = X509_get0_pubkey(certificate);
  if (key != nullptr && (EVP_PKEY_is_a(key, "ED25519") == 1 || EVP_PKEY_is_a(key, "ED448") == 1)) {
    throw Error{Failure::usage,
                "CMS by an EdDSA signer is not supported, since libcrypto 3.0 cannot check it",
                "ask for a signature by a hash-based, RSA or ECDSA key"};
  }
  X509_ALGOR* digest = nullptr;
  CMS_SignerInfo_get0_algs(signer, nullptr, nullptr, &digest, nullptr);
  const EVP_MD* hash = EVP_get_digestbyobj(digest->algorithm);
  const auto hashing = asn1::own(BIO_new(BIO_f_md()), BIO_free_all);
  BIO_push(hashing.get(), asn1::own(BIO_new(BIO_s_null()), BIO_free_all).release());
  if (!is_strong_digest(hash) ||
      BIO_ctrl(hashing.get(), BIO_C_SET_MD, 0, const_cast<EVP_MD*>(hash)) != 1) {
    throw Error{Failure::invalid,
                "the signer's digest, " + asn1::name_of(digest->algorithm) + ", is weak or unknown",
                "ask for a signature with SHA-256 or stronger"};
  }

  data.content([&](ByteView piece) {
    std::size_t taken = 0;
    BIO_write_ex(hashing.get(), piece.data(), piece.size(), &taken);
    asn1::must(taken == piece.size());
  });
  CMS_SignerInfo_set1_signer_cert(signer, certificate);
  if (CMS_SignerInfo_verify(signer) != 1 ||
      CMS_SignerInfo_verify_content(signer, hashing.get()) != 1) {
    throw not_its_content("the signature is not the certified key's on this content");
  }
}

Verified accept_signer(CMS_SignerInfo* signer, X509* certificate, const SignedData& data) {
  // Without them, whatever else the key signed would pass for CMS: a certificate, list or request.
  if (CMS_signed_get_attr_count(signer) < 0) {
    throw Error{Failure::invalid, "a signature under a certificate must have signed attributes",
                "ask for a signature that has them"};
  }
  const FoundSignature found = signature_of(signer, data);
  const X509_PUBKEY* info = X509_get_X509_PUBKEY(certificate);
  Verified verified{"", 0, 0, found.facts};
  if (const auto key = asn1::key_of(info)) {
    verified = accept_any({.signatures = {found}}, *key);
  } else {
    check_classical(signer, certificate, data);
  }
  verified.facts.emplace_back("signer", name_text(X509_get_subject_name(certificate)));
  verified.facts.emplace_back("signer_key", key_kind(info));
  verified.attached = data.attached;
  return verified;
}

}  // namespace

// Anyone can add signers and certificates, so one good pair is enough.
Verified verify_certified_cms(const PathValidator& validator, const Source& file,
                              const VerifyOptions& options) {
  const SignedData data = read_signed_data(file, options.content);
  check_extractable(data.attached, options);
  std::vector<Bytes> candidates = validator.trust().certificates;
  candidates.insert(candidates.begin(), data.certificates.begin(), data.certificates.end());

  std::optional<Error> refusal;
  for (const Bytes& der : candidates) {
    const auto certificate = decode_certificate(der);
    std::optional<Path> path;
    for (CMS_SignerInfo* signer : data.signers) {
      if (!certificate || CMS_SignerInfo_cert_cmp(signer, certificate.get()) != 0) continue;
      try {
        if (!path) path = validator.validate(der, data.certificates);
        Verified verified = accept_signer(signer, certificate.get(), data);
        check_same_content(data.attached, options);
        verified.facts.insert(verified.facts.end(), path->facts.begin(), path->facts.end());
        return verified;
      } catch (const Error& error) {
        // A signer who cannot be judged leaves the file without a verdict, unless another is good.
        const bool is_unjudged = error.failure() == Failure::usage;
        if (error.failure() != Failure::invalid && !is_unjudged) throw;
        if (!refusal || is_unjudged) refusal = error;
        if (!path) break;
      }
    }
  }
  throw refusal.value_or(
      Error{Failure::invalid, "the signature encloses no certificate of its signer",
            "sign with --cert, or add the signer's certificate with another --ca"});
}

}  // namespace hbsign::formats

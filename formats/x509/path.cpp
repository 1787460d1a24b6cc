#include "formats/x509/path.hpp"

#include <openssl/rsa.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "formats/x509/x509.hpp"
#include "hbs/provider.h"

namespace hbsign::formats {
namespace {

constexpr int at_least_112_bits = 2;  // An authentication level: no SHA-1, and no RSA-1024.

void unload(OSSL_PROVIDER* provider) { OSSL_PROVIDER_unload(provider); }
void free_borrowed_lists(STACK_OF(X509_CRL) * lists) { sk_X509_CRL_free(lists); }

// OpenSSL 3.0 rates a signature by its digest, and so rates one without a digest at nothing. The
// issuer's key, which fixes the strength of a hash-based signature, is rated as well.
int excuse_missing_digest(int is_good, X509_STORE_CTX* context) {
  if (is_good != 0) return 1;
  if (X509_STORE_CTX_get_error(context) != X509_V_ERR_CA_MD_TOO_WEAK) return 0;
  return asn1::scheme_of(X509_get0_tbs_sigalg(X509_STORE_CTX_get_current_cert(context))) ? 1 : 0;
}

std::string hint_for(int error) {
  switch (error) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "check the clock; --at judges the chain as of another date";
    case X509_V_ERR_UNABLE_TO_GET_CRL:
    case X509_V_ERR_CRL_HAS_EXPIRED:
    case X509_V_ERR_CRL_NOT_YET_VALID:
    case X509_V_ERR_CRL_SIGNATURE_FAILURE:
      return "give --crl a list from each CA of the chain that is current now, or at --at";
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
      return "check that --ca holds the root, and that the file or --ca holds each CA below it";
    case X509_V_ERR_INVALID_PURPOSE:
      return "ask for a certificate with that usage, as --extension extendedKeyUsage=codeSigning "
             "makes one, or choose another --purpose";
    default:
      return {};
  }
}

Error refusal_of(const X509* certificate, int error, const std::string& more = "") {
  const std::string where = certificate == nullptr ? "" : " at " + title_of(certificate);
  const std::string cause = "the chain fails" + where + ": " + X509_verify_cert_error_string(error);
  return Error{Failure::invalid, cause + more, hint_for(error)}.with_hint(
      "do not use the file as it is");
}

// libcrypto has no purpose for code before 3.2. An extension that is absent allows everything, but
// whoever signs code must say so: a root also certifies devices and servers.
void check_purpose(const std::vector<X509*>& chain, Purpose purpose) {
  if (purpose == Purpose::any) return;
  const bool is_code = purpose == Purpose::code_signing;
  X509* const signer = chain.front();
  for (X509* certificate : chain) {
    const bool must_say_so = is_code && certificate == signer;
    const std::uint32_t wanted =
        (is_code ? XKU_CODE_SIGN : XKU_SMIME) | (must_say_so ? 0 : XKU_ANYEKU);
    const bool is_silent = (X509_get_extension_flags(certificate) & EXFLAG_XKUSAGE) == 0;
    if (is_silent ? must_say_so : (X509_get_extended_key_usage(certificate) & wanted) == 0) {
      throw refusal_of(certificate, X509_V_ERR_INVALID_PURPOSE,
                       is_code ? " (it lacks codeSigning)" : " (it lacks emailProtection)");
    }
  }
  const std::uint32_t signing = KU_DIGITAL_SIGNATURE | (is_code ? 0 : KU_NON_REPUDIATION);
  if ((X509_get_key_usage(signer) & signing) == 0) {
    throw refusal_of(signer, X509_V_ERR_INVALID_PURPOSE, " (it lacks digitalSignature)");
  }
}

Bytes extension_of(const X509_CRL* list, int nid) {
  auto* found = X509_CRL_get_ext(list, X509_CRL_get_ext_by_NID(list, nid, -1));
  return found == nullptr ? Bytes{} : to_bytes(asn1::view(X509_EXTENSION_get_data(found)));
}

// libcrypto takes a delta list for a complete one, or silently passes over it.
void refuse_delta(const X509_CRL* list) {
  if (extension_of(list, NID_delta_crl).empty()) return;
  throw Error{Failure::usage,
              "a revocation list of " + in_quotes(name_text(X509_CRL_get_issuer(list))) +
                  " is a delta list, which is not supported",
              "ask that CA for a complete list that includes its entries"};
}

// How the numbers of two lists compare. Nothing unless they have the same issuer, key and scope.
std::optional<int> compare_numbers(const X509_CRL* one, const X509_CRL* other) {
  for (const int nid : {NID_authority_key_identifier, NID_issuing_distribution_point}) {
    if (extension_of(one, nid) != extension_of(other, nid)) return std::nullopt;
  }
  const auto first = number_of(one);
  const auto second = number_of(other);
  if (X509_CRL_cmp(one, other) != 0 || !first || !second) return std::nullopt;
  return BN_cmp(first.get(), second.get());
}

// Whether `later` had replaced `list` by `time`.
bool supersedes(const X509_CRL* later, const X509_CRL* list, std::time_t time) {
  return compare_numbers(later, list).value_or(0) > 0 &&
         ASN1_TIME_cmp_time_t(X509_CRL_get0_lastUpdate(later), time) < 1;
}

// An algorithm without a digest is as strong as its key, which libcrypto rates.
bool has_weak_digest(const X509_CRL* list) {
  const X509_ALGOR* algorithm = nullptr;
  X509_CRL_get0_signature(list, nullptr, &algorithm);
  const int kind = OBJ_obj2nid(algorithm->algorithm);
  if (kind == NID_rsassaPss) {  // RFC 4055, Section 3.1: its digest is a parameter, or else SHA-1.
    const asn1::Owned<RSA_PSS_PARAMS> pss{
        static_cast<RSA_PSS_PARAMS*>(
            ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(RSA_PSS_PARAMS), algorithm->parameter)),
        RSA_PSS_PARAMS_free};
    return !pss || pss->hashAlgorithm == nullptr ||
           !is_strong_digest(EVP_get_digestbyobj(pss->hashAlgorithm->algorithm));
  }
  int digest = NID_undef;
  OBJ_find_sigid_algs(kind, &digest, nullptr);
  return digest != NID_undef && !is_strong_digest(EVP_get_digestbynid(digest));
}

// Decodes into an object that knows its library context. libcrypto may free it if that fails.
template <typename T>
asn1::Owned<T> decode_into(asn1::Owned<T> blank, ByteView der,
                           T* (*d2i)(T**, const unsigned char**, long)) {
  const unsigned char* next = der.data();
  T* object = blank.release();
  const bool is_read = d2i(&object, &next, static_cast<long>(der.size())) != nullptr;
  blank.reset(object);
  if (!is_read) throw malformed("a certificate or revocation list is not well formed");
  return blank;
}

}  // namespace

bool is_strong_digest(const EVP_MD* digest) {
  constexpr int shortest_size = 28;
  return digest != nullptr && EVP_MD_get_size(digest) >= shortest_size;
}

PathValidator::PathValidator(const Trust& trust, Purpose purpose)
    : trust_{trust},
      purpose_{purpose},
      library_{asn1::own(OSSL_LIB_CTX_new(), OSSL_LIB_CTX_free)},
      store_{asn1::own(X509_STORE_new(), X509_STORE_free)} {
  asn1::must(OSSL_PROVIDER_add_builtin(library_.get(), "hbsign", hbs_provider_init) == 1);
  for (const char* name : {"default", "hbsign"}) {
    providers_.push_back(asn1::own(OSSL_PROVIDER_load(library_.get(), name), unload));
  }
  // An OpenSSL with LMS of its own claims the same OID.
  asn1::must(EVP_set_default_properties(library_.get(), "?provider=hbsign") == 1);

  for (const Bytes& der : trust.certificates) {
    asn1::must(X509_STORE_add_cert(store_.get(), load_certificate(der).get()) == 1);
  }
  // libcrypto ignores the numbers, and would prefer an old list to a later one that has expired.
  const std::time_t time = trust.at.value_or(std::time(nullptr));
  std::vector<asn1::Owned<X509_CRL>> given;
  for (const Bytes& der : std::set<Bytes>{trust.lists.begin(), trust.lists.end()}) {
    auto blank = asn1::own(X509_CRL_new_ex(library_.get(), nullptr), X509_CRL_free);
    given.push_back(decode_into(std::move(blank), der, d2i_X509_CRL));
    refuse_delta(given.back().get());
  }
  for (const auto& list : given) {
    const auto replaces = [&](const auto& other) {
      return supersedes(other.get(), list.get(), time);
    };
    if (std::ranges::any_of(given, replaces)) continue;
    asn1::must(X509_CRL_up_ref(list.get()) == 1);
    lists_.push_back(asn1::own(list.get(), X509_CRL_free));
  }

  X509_VERIFY_PARAM* rules = X509_STORE_get0_param(store_.get());
  X509_VERIFY_PARAM_set_auth_level(rules, at_least_112_bits);
  X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_CHECK_SS_SIGNATURE | X509_V_FLAG_POLICY_CHECK);
  // RFC 5280, Section 6.1.1 (c): any policy will do for us, but the CAs' constraints hold.
  asn1::must(X509_VERIFY_PARAM_add0_policy(rules, OBJ_nid2obj(NID_any_policy)) == 1);
  // This matters only for a TRUSTED CERTIFICATE, which lists what it is trusted for.
  X509_VERIFY_PARAM_set_trust(
      rules, purpose == Purpose::email ? X509_TRUST_EMAIL : X509_TRUST_OBJECT_SIGN);
  if (!trust.lists.empty()) {
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL |
                                           X509_V_FLAG_EXTENDED_CRL_SUPPORT);
  }
  X509_VERIFY_PARAM_set_time(rules, time);
  X509_STORE_set_verify_cb(store_.get(), excuse_missing_digest);
}

asn1::Owned<X509> PathValidator::load_certificate(ByteView der) const {
  return decode_into(asn1::own(X509_new_ex(library_.get(), nullptr), X509_free), der, d2i_X509_AUX);
}

// libcrypto rates no list's digest, and of two lists with one number it believes either.
void PathValidator::check_lists_of(const X509* issuer) const {
  for (const auto& list : lists_) {
    const X509_NAME* name = X509_CRL_get_issuer(list.get());
    const bool may_be_indirect = !extension_of(list.get(), NID_issuing_distribution_point).empty();
    if (X509_NAME_cmp(name, X509_get_subject_name(issuer)) != 0 && !may_be_indirect) continue;
    const auto rivals = [&](const auto& other) {
      return other != list && compare_numbers(other.get(), list.get()) == 0;
    };
    if (std::ranges::any_of(lists_, rivals)) {
      throw Error{Failure::invalid,
                  "two different revocation lists of " + in_quotes(name_text(name)) +
                      " have the same number",
                  "ask that CA for a later list with the entries of both"};
    }
    if (has_weak_digest(list.get())) {
      throw Error{
          Failure::invalid,
          "the digest of a revocation list of " + in_quotes(name_text(name)) + " is too weak",
          "ask that CA for a list with SHA-256 or stronger"};
    }
  }
}

Path PathValidator::validate(ByteView certificate, const std::vector<Bytes>& enclosed) const {
  check_count("the file", enclosed.size(), max_enclosed_certificates, "certificates");
  // A file must not bring trust settings of its own.
  const auto load_untrusted = [&](ByteView der) { return load_certificate(bare_certificate(der)); };
  const auto first = load_untrusted(certificate);
  const auto others = asn1::own(sk_X509_new_null(), free_certificates);
  // Only here does libcrypto look for the signer of a list that is not on the path.
  for (const std::vector<Bytes>* helpers : {&enclosed, &trust_.certificates}) {
    for (const Bytes& der : *helpers) {
      asn1::must(X509_add_cert(others.get(), load_untrusted(der).get(), X509_ADD_FLAG_UP_REF) == 1);
    }
  }
  const auto lists = asn1::own(sk_X509_CRL_new_null(), free_borrowed_lists);
  for (const auto& list : lists_) asn1::must(sk_X509_CRL_push(lists.get(), list.get()) > 0);

  const auto context =
      asn1::own(X509_STORE_CTX_new_ex(library_.get(), nullptr), X509_STORE_CTX_free);
  asn1::must(X509_STORE_CTX_init(context.get(), store_.get(), first.get(), others.get()) == 1);
  X509_STORE_CTX_set0_crls(context.get(), lists.get());
  if (X509_verify_cert(context.get()) != 1) {
    throw refusal_of(X509_STORE_CTX_get_current_cert(context.get()),
                     X509_STORE_CTX_get_error(context.get()));
  }
  const auto chain = asn1::members<X509>(X509_STORE_CTX_get0_chain(context.get()));
  check_purpose(chain, purpose_);

  std::vector<std::string> names;
  Path path{key_in(chain[chain.size() > 1 ? 1 : 0])};
  for (const X509* link : chain) {
    check_lists_of(link);
    names.push_back(name_text(X509_get_subject_name(link)));
    path.certificates.insert(asn1::encode(link, i2d_X509));
  }
  path.facts = {
      {"path_validated", true}, {"revocation_checked", !lists_.empty()}, {"chain", names}};
  return path;
}

}  // namespace hbsign::formats

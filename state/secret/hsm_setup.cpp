#include "state/secret/hsm_setup.hpp"

#include "core/sign/verification.hpp"
#include "state/secret/cipher.hpp"
#include "state/secret/seal.hpp"

namespace hbsign::state {
namespace {

using pkcs11::operator+;

struct Templates {
  pkcs11::Attributes public_key;
  pkcs11::Attributes private_key;
};

// HSS has its parameters in the private template, and XMSS in the public one.
Templates templates_for(const sign::ParameterSet& set, const pkcs11::Attributes& names) {
  using pkcs11::flag;
  using pkcs11::numbers;
  const pkcs11::Attributes both =
      names + pkcs11::Attributes{{CKA_TOKEN, flag(true)}, {CKA_ID, random_secret(16)}};
  Templates made{both + pkcs11::Attributes{{CKA_PRIVATE, flag(false)}, {CKA_VERIFY, flag(true)}},
                 both + pkcs11::Attributes{{CKA_PRIVATE, flag(true)},
                                           {CKA_SIGN, flag(true)},
                                           {CKA_SENSITIVE, flag(true)},
                                           {CKA_EXTRACTABLE, flag(false)}}};
  if (set.scheme() != Scheme::hss) {
    made.public_key[pkcs11::cka_parameter_set] = numbers({set.at(0).type});
    return made;
  }
  std::vector<CK_ULONG> lms_types;
  std::vector<CK_ULONG> ots_types;
  for (unsigned level = 0; level < set.levels(); ++level) {
    lms_types.push_back(set.at(level).type);
    ots_types.push_back(set.at(level).ots_type);
  }
  made.private_key[pkcs11::cka_hss_levels] = numbers({set.levels()});
  made.private_key[pkcs11::cka_hss_lms_types] = numbers(lms_types);
  made.private_key[pkcs11::cka_hss_lmots_types] = numbers(ots_types);
  return made;
}

// Never repeated after a lost connection, since the token may have made the key.
CK_OBJECT_HANDLE generate_key_pair(const pkcs11::TokenSession& session, const pkcs11::Uri& uri,
                                   const sign::ParameterSet& set) {
  const std::string adopt = "\"hbsign key import NAME --hsm URI\"";
  for (const CK_OBJECT_CLASS half : {CKO_PRIVATE_KEY, CKO_PUBLIC_KEY}) {
    if (session.find(uri.names() + pkcs11::Attributes{{CKA_CLASS, pkcs11::numbers({half})}})
            .empty())
      continue;
    throw Error{Failure::usage, "the token already has a key at " + in_quotes(uri.text()),
                "choose another object, or adopt that key with " + adopt};
  }
  const Templates templates = templates_for(set, uri.names());
  std::vector<CK_ATTRIBUTE> public_list = pkcs11::template_of(templates.public_key);
  std::vector<CK_ATTRIBUTE> private_list = pkcs11::template_of(templates.private_key);
  CK_MECHANISM mechanism{algorithm_of(set.scheme()).generate, nullptr, 0};
  CK_OBJECT_HANDLE public_key = CK_INVALID_HANDLE;
  CK_OBJECT_HANDLE private_key = CK_INVALID_HANDLE;
  const CK_RV outcome = session.calls().C_GenerateKeyPair(
      session.handle(), &mechanism, public_list.data(), public_list.size(), private_list.data(),
      private_list.size(), &public_key, &private_key);
  if (outcome == CKR_OK) return private_key;
  throw pkcs11::failure_of(outcome, "make a key of the set " + set.name())
      .with_hint("a key that the HSM's own tools have made can be adopted with " + adopt);
}

// Of all levels, if the token shows them.
std::optional<sign::ParameterSet> shown_parameters(const pkcs11::TokenSession& session,
                                                   const KeyPair& pair, const PublicKey& key) {
  const std::string top = sign::key_params(key);
  if (key.scheme != Scheme::hss) return sign::ParameterSet::parse(top);
  const std::uint64_t levels = read_big_endian(ByteView{key.bytes}.first(4));
  if (levels == 1) return sign::ParameterSet::parse(top);

  const auto types = [&](CK_ATTRIBUTE_TYPE type) {
    return pkcs11::numbers_in(session.attribute(pair.private_key, type));
  };
  const std::vector<CK_ULONG> lms_types = types(pkcs11::cka_hss_lms_types);
  const std::vector<CK_ULONG> ots_types = types(pkcs11::cka_hss_lmots_types);
  if (lms_types.size() != levels || ots_types.size() != levels) return std::nullopt;
  std::vector<hbs_params> sets(levels);
  for (std::size_t level = 0; level < levels; ++level) {
    if (!hbs_params_find(HBS_LMS, static_cast<std::uint32_t>(lms_types[level]),
                         static_cast<std::uint32_t>(ots_types[level]), nullptr, &sets[level])) {
      return std::nullopt;
    }
  }
  return sign::ParameterSet::parse(sign::ParameterSet{sets}.name());  // As a store will read it.
}

bool fits_public_key(const sign::ParameterSet& set, const PublicKey& key) {
  if (set.scheme() != key.scheme) return false;
  if (key.scheme != Scheme::hss) return set.name() == sign::key_params(key);
  return set.levels() == read_big_endian(ByteView{key.bytes}.first(4)) &&
         sign::ParameterSet{{set.at(0)}}.name() == sign::key_params(key);
}

HsmKeyFacts facts_in_token(const pkcs11::TokenSession& session, const pkcs11::Uri& uri,
                           const std::optional<sign::ParameterSet>& expected,
                           std::optional<std::uint64_t> signatures_made) {
  const KeyPair pair = find_key_pair(session, uri);
  const std::string subject = "the key at " + in_quotes(uri.text());
  if (!pair.public_key) {
    throw Error{Failure::usage, "the token does not have exactly one public half of " + subject,
                "give both halves the same label or id, with the HSM's tools"};
  }
  if (session.attribute(pair.private_key, CKA_EXTRACTABLE) == pkcs11::flag(true)) {
    throw Error{Failure::unsafe,
                subject + " can be taken out of the token, and a copy would repeat its indices",
                "make a key that has CKA_EXTRACTABLE false, as the standard demands"};
  }
  const PublicKey key{pair.scheme, *pair.public_key};
  const std::optional<sign::ParameterSet> shown = shown_parameters(session, pair, key);
  const std::optional<sign::ParameterSet>& set = shown ? shown : expected;
  if (!set) {
    throw Error{Failure::usage, "the token does not show the lower levels of " + subject,
                "give all its levels with --params; the top one is " + sign::key_params(key)};
  }
  if (!fits_public_key(*set, key) || (expected && expected->name() != set->name())) {
    throw Error{Failure::usage, subject + " is not of the set " + expected.value_or(*set).name(),
                "its public key has " + sign::key_params(key)};
  }
  const std::optional<std::uint64_t> counted = counted_index(session, pair, *set);
  const std::uint64_t next_index = signatures_made.value_or(counted.value_or(0));
  // A tall key's count says nothing until fewer than 2^32 signatures are left.
  const bool is_tall = set->capacity() > pkcs11::most_keys_remaining;
  return {*set, key, next_index, counted ? counted == next_index : is_tall};
}

void create_data_object(const pkcs11::TokenSession& session, pkcs11::Attributes object,
                        Secret value) {
  object[CKA_VALUE] = std::move(value);
  std::vector<CK_ATTRIBUTE> list = pkcs11::template_of(object);
  CK_OBJECT_HANDLE made = CK_INVALID_HANDLE;
  pkcs11::check(session.calls().C_CreateObject(session.handle(), list.data(), list.size(), &made),
                "store a data object, of which hbsign needs two for each key");
}

}  // namespace

void HsmSetup::generate(const sign::ParameterSet& parameters) const try {
  token_->run([parameters](const auto& session, const auto& uri) {
    return generate_key_pair(session, uri, parameters);
  });
} catch (const pkcs11::Unanswered& error) {
  throw error.with_hint("if it goes on to make the key, adopt that with \"hbsign key import\"");
}

HsmKeyFacts HsmSetup::describe(const std::optional<sign::ParameterSet>& expected,
                               std::optional<std::uint64_t> signatures_made) const {
  return token_->run([expected, signatures_made](const auto& session, const auto& uri) {
    return facts_in_token(session, uri, expected, signatures_made);
  });
}

Bytes HsmSetup::seal(const KeyInfo& key, bool counts, const MacKey& mac) const {
  const Secret data_key = token_->run([key](const auto& session, const auto&) {
    if (data_keys_in(session, key).empty())
      create_data_object(session, data_key_object_of(key), random_secret(cipher_key_size));
    if (session.find(mark_of(key)).empty()) {
      const Bytes& value = key.public_key.bytes;
      create_data_object(session, mark_of(key), Secret(value.begin(), value.end()));
    }
    const std::vector<Secret> kept = data_keys_in(session, key);
    if (!kept.empty()) return kept.front();
    throw Error{Failure::usage, "the token does not give back the data object that it was given",
                "let its user store and read private data objects, with the HSM's tools"};
  });
  return seal_in_hsm({uri_, counts}, data_key, key, mac);
}

}  // namespace hbsign::state

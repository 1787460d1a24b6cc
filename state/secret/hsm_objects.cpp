#include "state/secret/hsm_objects.hpp"

#include "state/secret/cipher.hpp"

namespace hbsign::state {
namespace {

pkcs11::Attributes data_object_of(const KeyInfo& key, bool is_private) {
  const auto text = [](const std::string& words) { return Secret(words.begin(), words.end()); };
  return {{CKA_CLASS, pkcs11::numbers({CKO_DATA})},
          {CKA_TOKEN, pkcs11::flag(true)},
          {CKA_PRIVATE, pkcs11::flag(is_private)},
          {CKA_LABEL, text((is_private ? "hbsign seal " : "hbsign mark ") + key.fingerprint())}};
}

// The two halves of a pair share their id by custom, and often their label.
std::optional<Bytes> public_half(const pkcs11::TokenSession& session, const pkcs11::Uri& uri,
                                 CK_OBJECT_HANDLE private_key, CK_KEY_TYPE type) {
  using pkcs11::operator+;
  const pkcs11::Attributes kind{{CKA_CLASS, pkcs11::numbers({CKO_PUBLIC_KEY})},
                                {CKA_KEY_TYPE, pkcs11::numbers({type})}};
  std::vector<CK_OBJECT_HANDLE> found = session.find(kind + uri.names());
  if (found.size() != 1) {
    const Secret id = session.attribute(private_key, CKA_ID).value_or(Secret{});
    if (!id.empty()) found = session.find(kind + pkcs11::Attributes{{CKA_ID, id}});
  }
  const auto value = found.size() == 1 ? session.attribute(found[0], CKA_VALUE) : std::nullopt;
  return value ? std::optional{to_bytes(*value)} : std::nullopt;
}

}  // namespace

std::unique_ptr<pkcs11::Token> token_for(const std::string& uri, pkcs11::Attributes landmark,
                                         const HsmSettings& settings, const Hooks& hooks,
                                         const Credentials& credentials) {
  pkcs11::Uri parsed{uri};
  if (settings.module.empty()) {
    throw Error{Failure::usage, "a key in an HSM needs the HSM's PKCS #11 module",
                "give --hsm-module FILE, or set HBSIGN_HSM_MODULE"};
  }
  const Passphrase& pin = credentials.pin ? credentials.pin : credentials.passphrase;
  if (!pin) {
    throw Error{Failure::passphrase, "a key in an HSM needs the token's PIN",
                "give --passphrase-file or set HBSIGN_PASSPHRASE"};
  }
  return std::make_unique<pkcs11::Token>(settings, hooks, std::move(parsed), std::move(landmark),
                                         pin());
}

const pkcs11::Algorithm& algorithm_of(Scheme scheme) {
  if (scheme == Scheme::xmss) return pkcs11::xmss;
  return scheme == Scheme::xmssmt ? pkcs11::xmssmt : pkcs11::hss;
}

pkcs11::Attributes mark_of(const KeyInfo& key) { return data_object_of(key, false); }
pkcs11::Attributes data_key_object_of(const KeyInfo& key) { return data_object_of(key, true); }

std::vector<Secret> data_keys_in(const pkcs11::TokenSession& session, const KeyInfo& key) {
  std::vector<Secret> values;
  for (const CK_OBJECT_HANDLE object : session.find(data_key_object_of(key))) {
    const Secret value = session.attribute(object, CKA_VALUE).value_or(Secret{});
    if (value.size() == cipher_key_size) values.push_back(value);
  }
  return values;
}

KeyPair find_key_pair(const pkcs11::TokenSession& session, const pkcs11::Uri& uri) {
  using pkcs11::operator+;
  const std::vector<CK_OBJECT_HANDLE> found = session.find(
      uri.names() + pkcs11::Attributes{{CKA_CLASS, pkcs11::numbers({CKO_PRIVATE_KEY})}});
  if (found.size() != 1) {
    throw Error{Failure::usage,
                "the token has " + std::to_string(found.size()) + " private keys that match " +
                    in_quotes(uri.text()),
                "the URI's object and id must fit exactly one; list them with the HSM's tools"};
  }
  const std::vector<CK_ULONG> type = pkcs11::numbers_in(session.attribute(found[0], CKA_KEY_TYPE));
  for (const Scheme scheme : {Scheme::hss, Scheme::xmss, Scheme::xmssmt}) {
    if (type == std::vector{algorithm_of(scheme).key_type})
      return {found[0], scheme, public_half(session, uri, found[0], type[0])};
  }
  throw Error{Failure::usage, in_quotes(uri.text()) + " is not a key of HSS, XMSS or XMSS^MT",
              "hbsign uses only the mechanisms of PKCS #11 3.1 and 3.2, and no vendor's own"};
}

std::optional<std::uint64_t> counted_index(const pkcs11::TokenSession& session, const KeyPair& pair,
                                           const sign::ParameterSet& parameters) {
  if (pair.scheme != Scheme::hss) return std::nullopt;
  const std::vector<CK_ULONG> left =
      pkcs11::numbers_in(session.attribute(pair.private_key, pkcs11::cka_hss_keys_remaining));
  if (left.size() != 1 || left[0] >= pkcs11::most_keys_remaining || left[0] > parameters.capacity())
    return std::nullopt;
  return parameters.capacity() - left[0];
}

}  // namespace hbsign::state

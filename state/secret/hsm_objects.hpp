// How a key lies in a token: as the standard's pair of objects, and two data objects of hbsign's.
//
// The secret one holds the data key of the key's seal. So whoever can only write the store cannot
// make a seal: not to plant a key for MACs, and not to point a row at another key of the token. And
// whoever reads the store has nothing to test guesses at the PIN against.
//
// The public one, the mark, shows before any login that this token has the key. So a row cannot
// send the PIN to another token, which would learn it, or lock.
#pragma once

#include "state/secret/hsm_settings.hpp"
#include "state/secret/passphrase.hpp"
#include "state/secret/pkcs11/token.hpp"
#include "state/store/key_info.hpp"

namespace hbsign::state {

// Asks for the PIN, but only once the URI and the settings are found to be usable. Throws Error.
std::unique_ptr<pkcs11::Token> token_for(const std::string& uri, pkcs11::Attributes landmark,
                                         const HsmSettings& settings, const Hooks& hooks,
                                         const Credentials& credentials);

const pkcs11::Algorithm& algorithm_of(Scheme scheme);

pkcs11::Attributes mark_of(const KeyInfo& key);
pkcs11::Attributes data_key_object_of(const KeyInfo& key);

// There is one, unless two imports have raced.
std::vector<Secret> data_keys_in(const pkcs11::TokenSession& session, const KeyInfo& key);

struct KeyPair {
  CK_OBJECT_HANDLE private_key;
  Scheme scheme;
  std::optional<Bytes> public_key;  // Nothing if the token no longer has that half.
};

// Throws Error unless the URI names exactly one private key, and that is hash-based.
KeyPair find_key_pair(const pkcs11::TokenSession& session, const pkcs11::Uri& uri);

// The index that the token will use next, by its count of what is left. Only HSS has such a count.
std::optional<std::uint64_t> counted_index(const pkcs11::TokenSession& session, const KeyPair& pair,
                                           const sign::ParameterSet& parameters);

}  // namespace hbsign::state

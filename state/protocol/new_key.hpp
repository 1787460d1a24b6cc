// Bringing a key into a store: generated, read from another signer's file, or out of a bundle; or
// made in an HSM, or adopted from one.
//
// A bundle or another signer's key imports once into a store and all its copies. Only what they
// share can ensure that: the store's own witness, or else the engine's word that this is the
// original.
#pragma once

#include "state/log/author.hpp"
#include "state/secret/legacy_key.hpp"
#include "state/store/store.hpp"

namespace hbsign::state {

struct NewKey {
  std::string name;
  sign::Resources resources;
  Author author = {};
  std::string file = {};                          // What it is imported from, for the log.
  std::optional<Bytes> expected_public_key = {};  // A key file that it must match.
  bool moved = false;  // The operator answers that no copy of the store has imported this key.
};

void check_new_name(const Store& store, const std::string& name);

// `formats` limits the key for life, unless it is empty.
Key generate(const Store& store, const NewKey& key, const sign::ParameterSet& parameters,
             const std::vector<std::string>& formats, const NewPassphrase& passphrase);

// Starts `margin` indices after the one that the other signer's file records.
Key take_over(const Store& store, const NewKey& key, const LegacyKey& old, std::uint64_t margin,
              const std::vector<std::string>& formats, const NewPassphrase& passphrase);

// Checks the bundle's destination, its HMAC and its root.
Key import_bundle(const Store& store, const NewKey& key, ByteView file,
                  const Credentials& credentials);

// In these two, `uri` names the key in its token.
Key generate_in_hsm(const Store& store, const NewKey& key, const std::string& uri,
                    const sign::ParameterSet& parameters, const std::vector<std::string>& formats,
                    const Credentials& credentials);

// What the operator knows of a key, and its token may not tell.
struct KnownOfKey {
  std::optional<sign::ParameterSet> parameters;
  std::optional<std::uint64_t> signatures_made;
};
Key adopt_from_hsm(const Store& store, const NewKey& key, const std::string& uri,
                   const KnownOfKey& known, const std::vector<std::string>& formats,
                   const Credentials& credentials);

}  // namespace hbsign::state

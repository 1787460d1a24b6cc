// What a token is asked before its key is in a store: to make it, to describe it, and to seal it.
#pragma once

#include "state/secret/hsm_objects.hpp"

namespace hbsign::state {

struct HsmKeyFacts {
  sign::ParameterSet parameters;
  PublicKey public_key;
  std::uint64_t next_index;  // The token has gone at least this far.
  bool counts;               // Whether its count of what is left may be believed.
};

// All of these throw Error.
class HsmSetup {
 public:
  HsmSetup(const std::string& uri, const HsmSettings& settings, const Hooks& hooks,
           const Credentials& credentials)
      : uri_{uri}, token_{token_for(uri, {}, settings, hooks, credentials)} {}

  const std::string& uri() const { return uri_; }

  void generate(const sign::ParameterSet& parameters) const;

  // The key must fit `expected`, which is needed where the token does not show its lower levels.
  // `signatures_made` overrules a count that says otherwise.
  HsmKeyFacts describe(const std::optional<sign::ParameterSet>& expected,
                       std::optional<std::uint64_t> signatures_made) const;

  // Leaves hbsign's two objects in the token, unless they are there, and gives the key's seal.
  Bytes seal(const KeyInfo& key, bool counts, const MacKey& mac) const;

 private:
  std::string uri_;
  std::unique_ptr<pkcs11::Token> token_;
};

}  // namespace hbsign::state

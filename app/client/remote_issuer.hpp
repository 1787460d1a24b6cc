// Certificates from a service, which drafts them itself.
#pragma once

#include <nlohmann/json.hpp>

#include "app/client/remote_signer.hpp"

namespace hbsign::app {

struct IssuedCertificate {
  Bytes file;  // PEM or DER. It has verified under the key.
  Json line;   // What the service says of it.
};

// Every call throws Error.
class RemoteIssuer {
 public:
  // The items of `request` are certification requests, or a key. certificate_form.hpp has `form`.
  RemoteIssuer(Remote remote, const std::string& key, state::Request request, Json form);

  std::vector<Bytes> earlier_hashes();  // Of each file that an earlier try made, or else empty.
  std::vector<IssuedCertificate> issue(const BatchProgress& progress);

  const state::KeyInfo& key() const { return key_; }  // As of the last answer.

 private:
  std::vector<Json> call(bool asks_earlier, const BatchProgress& progress);

  Remote remote_;
  state::KeyInfo key_;
  state::Request request_;
  Json form_;
};

}  // namespace hbsign::app

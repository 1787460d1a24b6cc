// A key that is unlocked.
#pragma once

#include "state/log/author.hpp"
#include "state/store/key.hpp"

namespace hbsign::state {

struct KeySecrets;
class SharedChanges;
class SigningKey;

class Session {
 public:
  Session(const Key& key, const Credentials& credentials);

  // Reserves an index for every item or for none. Then it searches, binds, signs and verifies
  // each in turn. It records as many together as it makes in a moment, and only then calls
  // `release` for each. Threads that call this at the same time share their commits.
  void sign(Order& order, const std::function<void(const Signed&)>& release) const;
  std::vector<Signed> sign(const Request& request) const;

  // Reserves an index for a tuned order of one item, and gives its search for other machines.
  ExportedJob export_job(Order& order) const;

  // Runs `work` under the key's lock, maybe on another thread, and commits what it appends unless
  // it throws.
  void amend(const std::function<void(const Journal&)>& work) const;

  // The author, with the custodians who are present, for entries that get a MAC. Throws Error if
  // the seal is not the key's own.
  Author vouch_for(const Author& author) const;

  const Key& key() const { return key_; }
  const Lock& lock() const;

  // For the library itself.
  const Bytes& sealed() const { return sealed_; }  // What the secrets came out of.
  const KeySecrets& secrets() const { return *secrets_; }
  const SigningKey& signing_key() const { return *signing_key_; }

 private:
  Key key_;
  std::shared_ptr<SharedChanges> changes_;
  Bytes sealed_;
  std::shared_ptr<const KeySecrets> secrets_;
  std::shared_ptr<const SigningKey> signing_key_;
};

}  // namespace hbsign::state

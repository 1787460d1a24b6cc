// A call of `sign` under the grant that allows it, for as long as the policy does.
#pragma once

#include "app/server/identity/caller.hpp"
#include "app/server/keyring.hpp"
#include "app/server/received_call.hpp"

namespace hbsign::app::server {

// The grant that this call comes under. Throws Error if none allows all that it asks.
const Grant& grant_for(const Caller& caller, const std::string& key, const ReceivedCall& call);

using CurrentKeyring = std::function<std::shared_ptr<const Keyring>()>;

class GrantedCall {
 public:
  // It borrows `call` and `settings`. Throws Error if no grant allows it now: an upload can outlast
  // a policy.
  GrantedCall(const ReceivedCall& call, const Caller& caller, std::string key,
              CurrentKeyring current, const ServiceSettings& settings);
  GrantedCall(const GrantedCall&) = delete;

  // Reads the content and makes every check but the gate's. All that follows needs it.
  void prepare();
  const state::Order& order() const { return *order_; }

  std::uint64_t dry_run() const;  // As the gate does.

  // A reload during a search stops it. If the new policy allows the call too, the search goes on.
  void sign(const std::function<void(const state::Signed&)>& release);
  state::ExportedJob export_job();

 private:
  const ServedKey& served() const { return keyring_->keys.at(key_); }
  void with_restarts(const std::function<void()>& work);

  const ReceivedCall& call_;
  const std::string key_;
  const CurrentKeyring current_;
  const ServiceSettings& settings_;
  std::shared_ptr<const Keyring> keyring_;
  Caller caller_;  // Under that keyring's policy.
  std::string grant_name_;
  std::string id_;
  bool opened_request_ = false;
  std::unique_ptr<state::Order> order_;
};

}  // namespace hbsign::app::server

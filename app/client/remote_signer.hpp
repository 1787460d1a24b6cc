// A key behind a service. The service builds the same envelopes, so only signatures come back.
#pragma once

#include "app/client/remote.hpp"
#include "app/client/signer.hpp"

namespace hbsign::app {

using BatchProgress = std::function<void(std::size_t done, std::size_t total)>;

class RemoteSigner final : public Signer {
 public:
  // It stays for approvals until `wait` seconds from now.
  RemoteSigner(Remote remote, const std::string& key, std::optional<double> wait,
               BatchProgress progress);

  const state::KeyInfo& key() const override { return key_; }
  state::Order prepare(state::Request request) override;
  EarlierTries earlier_tries(state::Order& order) override;
  std::uint64_t dry_run(state::Order& order) override;
  state::ExportedJob export_job(state::Order& order) override;
  void sign(state::Order& order, const Release& release) override;
  std::string how_to_resume(const state::Order& order) const override;

 private:
  enum class Action { sign, earlier_tries, dry_run, export_job };
  std::vector<Json> call(state::Order& order, Action action);  // A line for each item.
  void await(const Error& waiting);

  Remote remote_;
  state::KeyInfo key_;
  BatchProgress progress_;
  std::chrono::steady_clock::time_point wait_until_;
  bool has_own_id_ = false;       // Otherwise the order's id is made up, for retries alone.
  bool needs_approvals_ = false;  // The service then takes a missing id from the content.
};

}  // namespace hbsign::app

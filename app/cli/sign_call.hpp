// One call of `sign`, in the steps that keep an index from being used twice:
// check, reserve, search, bind, sign and verify, record, release.
#pragma once

#include <deque>

#include "app/cli/sign_target.hpp"
#include "app/cli/tuning.hpp"
#include "state/signing/tree_cache.hpp"

namespace hbsign::app {

class SignCall {
 public:
  // The first step: it throws Error for all that can be found wrong without spending an index.
  explicit SignCall(const Arguments& arguments);

  // The other steps, for each file in turn.
  void run();

 private:
  void check_key() const;
  void read_targets();
  void check_distinct_files() const;
  void check_earlier_tries();

  void export_job(const state::Claim& claim);
  state::Recorded finish(const SignTarget& target, state::Claim claim);
  void release(const SignTarget& target, const state::Recorded& recorded) const;
  sign::Signer signer() { return {*key_, trees_, resources_}; }

  const Arguments& arguments_;
  std::optional<Tuning> tuning_;
  sign::Resources resources_;
  state::Store store_;
  state::KeyStore keys_;
  state::TreeCache trees_;
  std::deque<SignTarget> targets_;
  std::optional<Output> job_file_;
  state::Request request_;
  std::optional<sign::PrivateKey> key_;
};

}  // namespace hbsign::app

// A key of the local store. It asks for the passphrase only once every other check has passed.
#pragma once

#include "app/cli/command.hpp"
#include "app/client/signer.hpp"
#include "state/library.hpp"

namespace hbsign::app {

class LocalSigner final : public Signer {
 public:
  LocalSigner(const Arguments& arguments, state::Key key, sign::Resources resources)
      : arguments_{arguments}, key_{std::move(key)}, resources_{std::move(resources)} {}

  const state::KeyInfo& key() const override { return key_.info(); }
  state::Order prepare(state::Request request) override;
  EarlierTries earlier_tries(state::Order& order) override;
  std::uint64_t dry_run(state::Order& order) override;
  state::ExportedJob export_job(state::Order& order) override;
  void sign(state::Order& order, const Release& release) override;

 private:
  const Arguments& arguments_;
  state::Key key_;
  sign::Resources resources_;
};

}  // namespace hbsign::app

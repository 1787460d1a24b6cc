// What `sign` and `cert` talk to: one key, in a local store or behind a service.
#pragma once

#include "app/wire/earlier_tries.hpp"

namespace hbsign::app {

// Every call throws Error.
class Signer {
 public:
  using Release = std::function<void(const state::Signed&)>;
  virtual ~Signer() = default;

  virtual const state::KeyInfo& key() const = 0;  // An order's own tells how much is left.

  // Reads the content and makes the checks that it can. It spends nothing, nor do the next two.
  virtual state::Order prepare(state::Request request) = 0;
  virtual EarlierTries earlier_tries(state::Order& order) = 0;
  virtual std::uint64_t dry_run(state::Order& order) = 0;  // Gives the approvals still needed.

  virtual state::ExportedJob export_job(state::Order& order) = 0;

  // Each signature has been recorded and verified before it is released.
  virtual void sign(state::Order& order, const Release& release) = 0;

  // The hint for an order that was cut short.
  virtual std::string how_to_resume(const state::Order& order) const {
    return "with the same content and --request-id " + in_quotes(order.request().id) +
           " this call goes on where it stopped";
  }
};

}  // namespace hbsign::app

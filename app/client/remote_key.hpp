// A key of the service, as commands with --server use it.
#pragma once

#include "app/cli/sign_outputs.hpp"
#include "app/client/remote.hpp"
#include "state/library.hpp"

namespace hbsign::app::service {

Option wait_option();

struct Outcome {
  std::vector<state::Signed> signatures;  // Each has verified, and borrows the order's envelope.
  std::optional<state::ExportedJob> job;
};

// What earlier tries of a request have left.
struct Earlier {
  bool reserved = false;
  std::vector<OutputHashes> items = {};  // The hashes of one that is not signed are empty.
};

class RemoteKey {
 public:
  RemoteKey(const Arguments& arguments, const std::string& name);  // It borrows `arguments`.

  const state::KeyInfo& info() const { return info_; }  // Only an answer tells how much is left.

  Earlier earlier(state::Order& order);         // It spends and signs nothing.
  std::uint64_t rehearse(state::Order& order);  // For --dry-run: the approvals still needed.
  Outcome sign(state::Order& order);

  // Whether the service has asked for approvals, and so takes a missing id from the content.
  bool needs_approvals() const { return needs_approvals_; }

  void read_log(const Remote::Visit& visit);

 private:
  std::vector<Json> call(state::Order& order, bool asks_earlier);
  void await(const Error& waiting);

  const Arguments& arguments_;
  std::optional<std::chrono::steady_clock::time_point> wait_until_;
  Remote remote_;
  state::KeyInfo info_;
  bool needs_approvals_ = false;
};

}  // namespace hbsign::app::service

// A key of the service, as commands with --server use it.
#pragma once

#include "app/service/remote.hpp"
#include "state/library.hpp"

namespace hbsign::app::service {

Option wait_option();

struct Outcome {
  std::vector<state::Signed> signatures;  // Each has verified, and borrows the order's envelope.
  std::optional<state::ExportedJob> job;
};

class RemoteKey {
 public:
  RemoteKey(const Arguments& arguments, const std::string& name);  // It borrows `arguments`.

  const state::KeyInfo& info() const { return info_; }  // Only an answer tells how much is left.

  // With `only_if_reserved` it spends nothing, and the outcome is empty unless an earlier try has
  // reserved the indices.
  Outcome sign(state::Order& order, bool only_if_reserved);

  void read_log(const Remote::Visit& visit);

 private:
  std::vector<Json> call(const state::Order& order, bool only_if_reserved);
  void await(const Error& waiting);

  const Arguments& arguments_;
  std::optional<std::chrono::steady_clock::time_point> wait_until_;
  Remote remote_;
  state::KeyInfo info_;
};

}  // namespace hbsign::app::service

// What /metrics and /healthz tell. They need no token, so they ask the store at most once a second.
#pragma once

#include "app/server/keyring.hpp"

namespace hbsign::app::service {

class Metrics {
 public:
  void count_answer(unsigned status);
  void count_signatures(const std::string& key, std::size_t count);
  void count_failed_reload();

  bool store_is_up(const Keyring& keyring);
  std::string exposition(const Keyring& keyring);  // In Prometheus's text format.

 private:
  using Statuses = std::optional<std::vector<state::KeyStatus>>;  // Nothing if the store is away.
  Statuses statuses(const Keyring& keyring);

  std::mutex counting_;
  std::map<unsigned, std::uint64_t> answers_;
  std::map<std::string, std::uint64_t> signatures_;
  std::uint64_t failed_reloads_ = 0;
  Statuses statuses_{std::in_place};

  std::mutex asking_;
  std::chrono::steady_clock::time_point stale_from_;
};

}  // namespace hbsign::app::service

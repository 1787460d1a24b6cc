// What /metrics and /healthz tell. They ask the store about a key at most once a second, and do not
// wait long for its answer.
#pragma once

#include <future>

#include "app/server/identity/caller.hpp"
#include "app/server/keyring.hpp"

namespace hbsign::app::server {

class Metrics {
 public:
  void count_answer(unsigned status);
  void count_signatures(const std::string& key, std::size_t count);
  void count_failed_reload() { ++failed_reloads_; }

  // Whether any key answers. One that is locked must not take the service from the others.
  bool store_is_up(const Keyring& keyring);

  // In Prometheus's text format, for the keys that the caller may read about.
  std::string exposition(const Keyring& keyring, const Caller& caller);

 private:
  struct Report {
    state::KeyStatus status;
    std::optional<std::size_t> open_requests;  // Unknown while the key is locked or frozen.
  };
  struct Probe {
    std::chrono::steady_clock::time_point began;
    std::shared_future<Report> report;
  };
  Probe probe(const ServedKey& served, bool has_approvals);
  std::map<std::string, Report> reports(const Keyring& keyring);  // Of those that answer.

  std::atomic<std::uint64_t> failed_reloads_ = 0;
  std::mutex mutex_;  // For what follows.
  std::map<unsigned, std::uint64_t> answers_;
  std::map<std::string, std::uint64_t> signatures_;
  std::map<std::string, Probe> probes_;
};

}  // namespace hbsign::app::server

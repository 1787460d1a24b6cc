// The service's routes, and who may take each.
#pragma once

#include "app/server/answers.hpp"
#include "app/server/http/server.hpp"
#include "app/server/identity/caller.hpp"
#include "app/server/metrics.hpp"

namespace hbsign::app::server {

class Routes final : public Handler {
 public:
  // Reads the policy and unlocks its keys. Throws Error.
  explicit Routes(ServiceSettings settings);

  // If this throws, the old policy stays. Calls under way go on.
  void reload();

  void handle(Exchange& exchange, const std::function<void()>& trust) override;
  void refuse(Exchange& exchange, const Error& error) override;

  Metrics& metrics() { return metrics_; }

 private:
  struct Route;
  class CallSlot;

  std::shared_ptr<const Keyring> keyring();
  void answer_query(const Route& route, const Caller& caller, const Keyring& keyring,
                    const Say& say);
  void sign(Exchange& exchange, const Route& route, const Caller& caller, const Keyring& keyring);

  const ServiceSettings settings_;
  Metrics metrics_;
  std::mutex mutex_;  // For what follows.
  std::shared_ptr<const Keyring> keyring_;
  std::map<std::string, std::size_t> calls_;  // Under way, by kind.
};

}  // namespace hbsign::app::server

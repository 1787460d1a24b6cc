// Tells a webhook of requests and decisions. It works on a thread of its own, so that no call
// waits.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/support/hooks.hpp"
#include "core/support/json.hpp"

namespace hbsign::app::server {

class Notifier {
 public:
  explicit Notifier(Hooks hooks) : hooks_{std::move(hooks)} {}

  // `event` is "request", "approve" or "reject", and `grant` is under which it was done. `files`
  // lists the request's lines, as approvers get them.
  void post(const std::string& url, const std::string& event, const std::string& grant,
            const Json& files);

 private:
  void deliver_all(const std::stop_token& stop);

  const Hooks hooks_;
  std::mutex mutex_;  // For what follows.
  std::condition_variable_any changed_;
  std::deque<std::pair<std::string, std::string>> queue_;  // URLs and bodies.
  std::jthread
      thread_;  // From the first message on. It is last, and so stops before the rest goes.
};

}  // namespace hbsign::app::server

// Tells a webhook of requests and decisions. It works on a thread of its own, so that no call
// waits.
#pragma once

#include <atomic>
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
  ~Notifier();

  // `event` is "request", "approve" or "reject", and `grant` is under which it was done. `files`
  // lists the request's lines, as approvers get them.
  void post(const std::string& url, const std::string& event, const std::string& grant,
            const Json& files);

 private:
  void deliver_all();

  const Hooks hooks_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;  // For what follows.
  std::condition_variable changed_;
  std::deque<std::pair<std::string, std::string>> queue_;  // URLs and bodies.
  std::thread thread_;                                     // From the first message on.
};

}  // namespace hbsign::app::server

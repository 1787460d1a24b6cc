#include "state/store/sql/wait.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <future>
#include <thread>

#include "core/support/file.hpp"

namespace hbsign::state {

bool Wait::is_over() const {
  const auto waited = std::chrono::steady_clock::now() - start_;
  return waited >= limit_ || (waited >= std::chrono::seconds{1} && hooks_.cancelled());
}

bool Wait::pause(std::chrono::milliseconds time) const {
  if (is_over()) return false;
  std::this_thread::sleep_for(time);
  return true;
}

bool Wait::until_ready(int descriptor, short events) const {
  constexpr int cancel_check_ms = 100;
  pollfd watched{descriptor, events, 0};
  // What is ready counts however late it is seen: this process may have been suspended.
  while (poll(&watched, 1, cancel_check_ms) <= 0) {
    if (is_over()) return false;
  }
  return true;
}

bool Wait::finishes(std::function<void()> call) const {
  const auto done =
      std::make_shared<File>(static_cast<int>(check_system_call(eventfd(0, EFD_CLOEXEC))));
  std::packaged_task<void()> task{std::move(call)};
  std::future<void> outcome = task.get_future();
  std::thread thread{[done, task = std::move(task)]() mutable {
    task();
    eventfd_write(done->descriptor(), 1);
  }};
  thread.detach();
  if (!until_ready(done->descriptor(), POLLIN)) return false;
  outcome.get();
  return true;
}

void Wait::give_up(const Error& timeout) const {
  hooks_.stop_if_cancelled();
  throw timeout;
}

}  // namespace hbsign::state

#include "core/sign/batches.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>

#include "core/kernels/kernel.hpp"

namespace hbsign::sign {

std::vector<const kernels::Kernel*> workers(const Resources& resources) {
  if (resources.device == Device::cuda) {
    const auto cards = kernels::cuda_kernels();
    return {cards.begin(), cards.end()};
  }
  return std::vector(std::max(resources.threads, 1U), &cpu_kernel(resources));
}

void run_batches(const std::vector<const kernels::Kernel*>& workers, std::uint64_t count,
                 const std::function<void(const kernels::Kernel&, std::uint64_t batch)>& work,
                 const std::function<bool()>& go_on) {
  std::atomic<std::uint64_t> next = 0;
  std::atomic<bool> stopped = false;
  std::vector<std::exception_ptr> failures(workers.size());

  const auto serve = [&](std::size_t worker) noexcept {
    try {
      while (!stopped) {
        const std::uint64_t batch = next++;
        if (batch >= count) return;
        work(*workers[worker], batch);
        if (worker == 0 && !go_on()) stopped = true;
      }
    } catch (...) {
      failures[worker] = std::current_exception();
      stopped = true;
    }
  };

  {
    std::vector<std::jthread> threads;
    for (std::size_t worker = 1; worker < workers.size() && worker < count; ++worker) {
      try {
        threads.emplace_back(serve, worker);
      } catch (const std::system_error&) {
        break;  // At the system's limit. Those already started share the work.
      }
    }
    serve(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void lower_priority() {
  constexpr int niceness = 10;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
}

bool Throttle::due() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < interval_) return false;
  last_ = now;
  return true;
}

void ProgressMeter::update(std::uint64_t done) {
  if (!resources_.progress || !throttle_.due()) return;
  resources_.progress(task_, done, total_);
  mentioned_ = true;
}

void ProgressMeter::finish() {
  if (mentioned_) resources_.progress(task_, total_, total_);
}

}  // namespace hbsign::sign

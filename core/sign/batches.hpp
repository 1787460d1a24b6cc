// Long work, cut into numbered batches and shared among threads.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/sign/resources.hpp"

namespace hbsign::sign {

// One kernel for each thread: every GPU, or the CPU's kernel for each thread allowed.
std::vector<const kernels::Kernel*> workers(const Resources& resources);

// Calls `work` for batches 0 to `count` - 1, handing them out in order. The calling thread is one
// of the workers, so a single batch starts no thread; after each of its batches it asks `go_on`.
// A batch once begun is finished, so those done always start at 0 and have no gap.
// The first exception on any thread ends the work and is rethrown here.
void run_batches(const std::vector<const kernels::Kernel*>& workers, std::uint64_t count,
                 const std::function<void(const kernels::Kernel&, std::uint64_t batch)>& work,
                 const std::function<bool()>& go_on);

// For work that should yield to signing. Linux keeps a priority for each thread, which its own
// threads inherit and which cannot be raised again.
void lower_priority();

// Lets something happen at most once in each interval, and not during the first.
class Throttle {
 public:
  explicit Throttle(std::chrono::milliseconds interval) : interval_{interval} {}
  bool due();

 private:
  std::chrono::milliseconds interval_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// Reports one task to Resources::progress. A task that ends quickly is never mentioned.
class ProgressMeter {
 public:
  ProgressMeter(const Resources& resources, std::string_view task, std::uint64_t total)
      : resources_{resources}, task_{task}, total_{total} {}

  void update(std::uint64_t done);
  void finish();  // Reports the total, even if the task stopped short of it.
  bool stop_requested() const { return resources_.stop_requested && resources_.stop_requested(); }

 private:
  const Resources& resources_;
  std::string_view task_;
  std::uint64_t total_;
  Throttle throttle_{std::chrono::milliseconds{100}};
  bool mentioned_ = false;
};

}  // namespace hbsign::sign

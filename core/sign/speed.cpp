#include "core/sign/speed.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "core/sign/batches.hpp"
#include "core/sign/node_cache.hpp"
#include "core/sign/search.hpp"

namespace hbsign::sign {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds sample_time{100};

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

}  // namespace

// Parents are left out: there is one to a leaf, which costs hundreds of times as much.
double seconds_per_tree(const hbs_params& params, const Resources& resources) {
  const Bytes zeros(params.n);
  const std::size_t public_size = params.scheme == HBS_LMS ? HBS_LMS_ID_SIZE : params.n;
  const Tree tree{params, ByteView{zeros}.first(public_size), zeros};
  const unsigned batch = batch_height(params, resources.device);
  const auto kernels = workers(resources);

  std::atomic<std::uint64_t> done = 0;
  const auto start = Clock::now();
  const auto work = [&](const kernels::Kernel& kernel, std::uint64_t /*batch*/) {
    Bytes leaves(std::size_t{params.n} << batch);
    tree.leaves(kernel, 0, leaves);
    ++done;
  };
  run_batches(kernels, std::uint64_t{1} << (params.height - batch), work,
              [&] { return Clock::now() < start + sample_time; });
  return std::ldexp(seconds_since(start) / static_cast<double>(done),
                    static_cast<int>(params.height - batch));
}

double trials_per_second(const hbs_params& params, const Resources& resources) {
  const Bytes before(params.hash->block_size / 2 - counter_size);
  const SearchJob job = SearchJob::between(
      params, [&](const Sink& sink) { sink(before); }, {},
      std::numeric_limits<std::int64_t>::max());
  const Resources silent{resources.threads, resources.device, nullptr, nullptr, resources.kernel};
  SearchControl control;
  const auto start = Clock::now();
  control.deadline = start + sample_time;
  const std::uint64_t trials = search(job, control, silent).next;
  return static_cast<double>(trials) / seconds_since(start);
}

}  // namespace hbsign::sign

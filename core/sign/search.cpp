#include "core/sign/search.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "core/sign/batches.hpp"
#include "core/sign/hashes.hpp"
#include "core/support/error.hpp"

namespace hbsign::sign {
namespace {

using Clock = std::chrono::steady_clock;
using kernels::CounterRange;
using kernels::Trial;

// Finds the best trial of a range: on a kernel if the hash has one, else a counter at a time.
class RangeSearcher {
 public:
  RangeSearcher(const SearchJob& job, const Resources& resources)
      : job_{job}, hash_{*find_hash(job.fields().hash)}, resources_{resources} {
    if (resources.device == Device::cuda && hash_.in_kernels != kernels::Hash::sha256) {
      throw Error{Failure::usage, "a GPU searches only with SHA-256", "use --device cpu"};
    }
    if (!hash_.in_kernels) return;
    const SearchJob::Fields& f = job.fields();
    for_kernels_ = {.ots = {*hash_.in_kernels, f.digest_size, f.digit_bits},
                    .midstate = kernels::HashState{f.state, f.absorbed},
                    .remaining = f.remaining,
                    .counter_offset = f.counter_offset};
  }

  // Some 5 ms of work for a CPU's lanes, or 100 ms for a GPU.
  std::uint64_t batch_size() const {
    unsigned bits = hash_.in_kernels == kernels::Hash::sha256 ? 19 : 17;
    if (!hash_.in_kernels) bits = 14;
    if (resources_.device == Device::cuda) bits = 31;
    const std::uint64_t blocks = job_.fields().remaining.size() / hash_.table->block_size + 1;
    return std::max((std::uint64_t{1} << bits) / std::bit_floor(blocks), std::uint64_t{64});
  }

  Trial best_in(const kernels::Kernel& kernel, CounterRange range) const {
    if (for_kernels_) {
      for (const kernels::Kernel* offered : {&kernel, &cpu_kernel(resources_)}) {
        if (const auto best = offered->search(*for_kernels_, range)) return rechecked(*best, range);
      }
    }
    Trial best = trial(range.first);
    for (std::uint64_t i = 1; i < range.count; ++i) best = std::min(best, trial(range.first + i));
    return best;
  }

 private:
  Trial trial(std::uint64_t counter) const { return {job_.chain_steps(Counter{counter}), counter}; }

  Trial rechecked(Trial claimed, CounterRange range) const {
    if (claimed.counter - range.first < range.count && claimed == trial(claimed.counter)) {
      return claimed;
    }
    throw Error{Failure::retry, "the search gave a result that does not recompute",
                "try again; if it recurs, suspect this machine's processor, memory or GPU"};
  }

  const SearchJob& job_;
  const HashFunction& hash_;
  const Resources& resources_;
  std::optional<kernels::SearchInput> for_kernels_;
};

// Batches finish in any order. Progress counts only those with none missing before them, so it
// does not depend on how the work was shared, and a search can resume from it.
class Tally {
 public:
  Tally(std::uint64_t next, std::optional<Trial> best) : next_{next}, best_{best} {}

  void add(CounterRange range, Trial best) {
    const std::lock_guard lock{mutex_};
    waiting_.emplace(range.first, std::pair{range.count, best});
    while (auto node = waiting_.extract(next_)) {
      const auto [count, trial] = node.mapped();
      next_ += count;
      best_ = std::min(best_.value_or(trial), trial);
    }
  }

  std::optional<SearchProgress> progress() const {
    const std::lock_guard lock{mutex_};
    if (!best_) return std::nullopt;
    return SearchProgress{next_, Counter{best_->counter}, best_->chain_steps};
  }

 private:
  mutable std::mutex mutex_;
  std::uint64_t next_;
  std::optional<Trial> best_;
  std::map<std::uint64_t, std::pair<std::uint64_t, Trial>> waiting_;
};

bool fits(const SearchJob& job, const SearchProgress& progress) {
  const auto best = static_cast<std::uint64_t>(progress.best);
  return job.begin() <= best && best < progress.next && progress.next <= job.end() &&
         job.chain_steps(progress.best) == progress.chain_steps;
}

}  // namespace

SearchProgress search(const SearchJob& job, const SearchControl& control,
                      const Resources& resources) {
  std::uint64_t start = job.begin();
  std::optional<Trial> best_before;
  if (const auto& from = control.resume_from; from && fits(job, *from)) {
    if (from->next == job.end()) return *from;
    start = from->next;
    best_before = Trial{from->chain_steps, static_cast<std::uint64_t>(from->best)};
  }

  const RangeSearcher searcher{job, resources};
  const std::uint64_t size = searcher.batch_size();
  Tally tally{start, best_before};
  // A search with a deadline is measured in time, since it is not expected to reach its end.
  const auto started = Clock::now();
  const auto ticks = [&](Clock::time_point until) {
    return static_cast<std::uint64_t>(std::max(until - started, Clock::duration{1}).count());
  };
  ProgressMeter meter{resources, "searching",
                      control.deadline ? ticks(*control.deadline) : job.end() - job.begin()};
  Throttle checkpoints{control.checkpoint_interval};

  const auto work = [&](const kernels::Kernel& kernel, std::uint64_t batch) {
    const std::uint64_t first = start + batch * size;
    const CounterRange range{first, std::min(size, job.end() - first)};
    tally.add(range, searcher.best_in(kernel, range));
  };
  const auto go_on = [&] {
    if (const auto progress = tally.progress()) {
      meter.update(control.deadline ? ticks(Clock::now()) : progress->next - job.begin());
      if (control.checkpoint && checkpoints.due()) control.checkpoint(*progress);
    }
    const bool late = control.deadline && Clock::now() >= *control.deadline;
    return !late && !meter.stop_requested();
  };
  run_batches(workers(resources), (job.end() - start - 1) / size + 1, work, go_on);
  meter.finish();
  return tally.progress().value();  // The first batch always runs.
}

}  // namespace hbsign::sign

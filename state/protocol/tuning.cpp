#include "state/protocol/tuning.hpp"

#include <cmath>

#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

struct Checkpoint {
  sign::SearchProgress progress;
  std::uint64_t elapsed_ms;
};

std::optional<Checkpoint> load_checkpoint(Database& database, const Search& search) {
  for (const Row& row : schema().searches.get_intact(
           database, "WHERE key_id = $1 AND signature_index = $2", {search.key_id, search.index})) {
    if (row.bytes("job") != search.job.serialize()) continue;
    const Checkpoint checkpoint{{row.number("next_counter"), Counter{row.number("best_counter")},
                                 static_cast<std::uint32_t>(row.number("chain_steps"))},
                                row.number("elapsed_ms")};
    // Whoever writes the store must not get to choose among more counters than the job has.
    const sign::SearchProgress& progress = checkpoint.progress;
    if (static_cast<std::uint64_t>(progress.best) < progress.next &&
        progress.next <= search.job.end())
      return checkpoint;
  }
  return std::nullopt;
}

void save_checkpoint(Database& database, const Search& search, const Checkpoint& checkpoint) {
  Transaction transaction{database, Access::write};
  database.lock_row(schema().keys.name, search.key_id);
  const std::optional<Checkpoint> other = load_checkpoint(database, search);
  if (other && other->progress.next >= checkpoint.progress.next) return;
  const auto& [next, best, chain_steps] = checkpoint.progress;
  schema().searches.put(database, {search.key_id, search.index, search.job.serialize(), next,
                                   static_cast<std::uint64_t>(best), std::uint64_t{chain_steps},
                                   checkpoint.elapsed_ms});
  transaction.commit();
}

sign::SearchProgress search_here(const Search& search, const Tuning& tuning,
                                 const Context& context) {
  const sign::Resources& resources = context.resources;
  const Hooks& hooks = search.pool.hooks();
  sign::SearchControl control;
  Clock::time_point began = Clock::now();  // As if earlier tries had run without a break.
  if (const auto earlier = load_checkpoint(search.pool.borrow()->database(), search)) {
    if (tuning.accept_best) return earlier->progress;
    hooks.log(Level::note,
              "resuming the search after " + std::to_string(earlier->progress.next) + " trials");
    control.resume_from = earlier->progress;
    began -= milliseconds{earlier->elapsed_ms};
  }
  if (tuning.seconds) control.deadline = began + milliseconds{std::llround(*tuning.seconds * 1000)};
  if (tuning.accept_best) control.deadline = began;
  const auto save = [&](const sign::SearchProgress& progress) {
    const auto elapsed = static_cast<std::uint64_t>((Clock::now() - began) / milliseconds{1});
    save_checkpoint(search.pool.borrow()->database(), search, {progress, elapsed});
  };
  // A store that is away for a moment should not cost a long search its work.
  control.checkpoint = [&, warned = false](const sign::SearchProgress& progress) mutable {
    try {
      save(progress);
    } catch (const Error& error) {
      if (!std::exchange(warned, true))
        hooks.log(Level::warning, std::string{"no checkpoint: "} + error.what());
    }
  };

  const sign::SearchProgress progress = sign::search(search.job, control, resources);
  if (!resources.stop_requested || !resources.stop_requested()) return progress;
  save(progress);
  if (context.settle && context.settle(progress)) return progress;
  throw Error{Failure::interrupted,
              "the search was interrupted; after " + std::to_string(progress.next) +
                  " trials the best needs " + std::to_string(progress.chain_steps) + " chain steps",
              "its progress is saved; add --accept-best to sign with the best so far"};
}

}  // namespace

sign::Binding Search::find_winner(const Tuning& tuning, const Context& context) const {
  if (!tuning.results.empty()) return merge_results(job, tuning.results, tuning.accept_best);
  const sign::SearchProgress progress = search_here(*this, tuning, context);
  return {progress.best, progress.next, job.digest(progress.best)};
}

}  // namespace hbsign::state

#include "app/cli/tuning.hpp"

#include <cmath>

#include "app/cli/interrupt.hpp"
#include "app/cli/report.hpp"
#include "app/cli/search_files.hpp"
#include "app/cli/terminal.hpp"

namespace hbsign::app {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

void require(bool holds, const std::string& cause, const std::string& hint) {
  if (!holds) throw Error{Failure::usage, cause, hint};
}

void offer_best_so_far(const sign::SearchProgress& progress) {
  const std::string best = "after " + std::to_string(progress.next) + " trials the best needs " +
                           std::to_string(progress.chain_steps) + " chain steps";
  forget_interrupt();
  const std::optional<Secret> answer = ask("Stopped: " + best + ". Sign with it? [y/N] ", Echo::on);
  if (answer && (text_of(*answer).starts_with('y') || text_of(*answer).starts_with('Y'))) return;
  throw Error{Failure::interrupted, "the search was interrupted; " + best,
              "its progress is saved; add --accept-best to sign with the best so far"};
}

sign::SearchProgress search_here(const Tuning& tuning, const sign::SearchJob& job,
                                 state::KeyStore& keys, sign::SignatureIndex index,
                                 const sign::Resources& resources) {
  sign::SearchControl control;
  Clock::time_point began = Clock::now();  // As if earlier tries had run without a break.
  if (const std::optional<state::Checkpoint> earlier = keys.load_checkpoint(index, job)) {
    if (tuning.accept_best) return earlier->progress;
    note("resuming the search after " + std::to_string(earlier->progress.next) + " trials");
    control.resume_from = earlier->progress;
    began -= milliseconds{earlier->elapsed_ms};
  }
  if (tuning.seconds) control.deadline = began + milliseconds{std::llround(*tuning.seconds * 1000)};
  if (tuning.accept_best) control.deadline = began;
  const auto save = [&](const sign::SearchProgress& progress) {
    const auto elapsed = static_cast<std::uint64_t>((Clock::now() - began) / milliseconds{1});
    keys.save_checkpoint(index, job, {progress, elapsed});
  };
  // A store that is away for a moment should not cost a long search its work.
  control.checkpoint = [&, warned = false](const sign::SearchProgress& progress) mutable {
    try {
      save(progress);
    } catch (const Error& error) {
      if (!std::exchange(warned, true)) warn(std::string{"no checkpoint: "} + error.what());
    }
  };

  const sign::SearchProgress progress = sign::search(job, control, resources);
  if (interrupted()) {
    save(progress);
    offer_best_so_far(progress);
  }
  return progress;
}

}  // namespace

std::vector<Option> tuning_options() {
  return {
      {"--tune", "T", "Try 2^T counters and sign the one that verifies fastest"},
      {"--tune-time", "TIME", "Try counters for this long, such as 30s or 5m"},
      {.name = "--tune-in",
       .value_name = "PLACE",
       .help = "Where the counter goes (default: message); randomizer is for LMS and up to 1 KiB",
       .choices = {"message", "randomizer"}},
      {"--accept-best", "", "Finish an interrupted or partly sharded search with its best so far",
       Takes::nothing},
      {"--export-job", "FILE", "Reserve an index, write the search as a job, and stop"},
      {"--results", "FILE", "Finish with the results of an exported job; once for each shard",
       Takes::many},
  };
}

std::optional<Tuning> tuning_from(const Arguments& arguments) {
  const std::optional<std::uint64_t> bits = arguments.number("--tune", 0, max_tune);
  const std::optional<double> seconds = arguments.duration("--tune-time");
  require(!bits || !seconds, "--tune contradicts --tune-time", "give only one");
  require(!arguments.has("--export-job") || !arguments.has("--results"),
          "--export-job contradicts --results", "export first, then finish in a second call");
  for (const std::string option : {"--export-job", "--results"}) {
    if (!arguments.has(option)) continue;
    require(bits.has_value(), option + " needs --tune", "add --tune T, the same in both calls");
    require(arguments.all("FILE").size() == 1, "a job covers one file", "sign them one by one");
  }
  for (const std::string option : {"--export-job", "--results", "--accept-best"}) {
    require(!arguments.has(option) || arguments.has("--request-id"), option + " needs --request-id",
            "give both calls the same id, which ties them to one index");
  }
  if (!bits && !seconds) {
    require(!arguments.has("--tune-in") && !arguments.has("--accept-best"),
            "--tune-in and --accept-best are for tuned signing", "add --tune or --tune-time");
    return std::nullopt;
  }
  return Tuning{arguments.text("--tune-in") == "randomizer" ? CounterPlace::randomizer
                                                            : CounterPlace::message,
                std::uint64_t{1} << bits.value_or(max_tune), seconds,
                arguments.has("--accept-best"), arguments.all("--results")};
}

void check_randomizer_fits(const sign::ParameterSet& parameters, const Message& message) {
  require(parameters.scheme() == Scheme::hss, "only LMS and HSS have a randomizer to tune",
          "leave --tune-in out");
  std::size_t size = 0;
  message.stream(std::nullopt, [&](ByteView piece) {
    size += piece.size();
    require(size <= sign::max_randomizer_message,
            "--tune-in randomizer hashes all the signed bytes in each trial, so it takes at most " +
                std::to_string(sign::max_randomizer_message),
            "sign a digest of the file, or leave --tune-in out");
  });
}

sign::Binding find_winner(const Tuning& tuning, const sign::SearchJob& job, state::KeyStore& keys,
                          sign::SignatureIndex index, const sign::Resources& resources) {
  if (!tuning.results.empty()) {
    const MergedResults merged = merge_results(job, tuning.results, tuning.accept_best);
    return {merged.best, merged.trials, job.digest(merged.best)};
  }
  const sign::SearchProgress progress = search_here(tuning, job, keys, index, resources);
  return {progress.best, progress.next, job.digest(progress.best)};
}

}  // namespace hbsign::app

#include "core/sign/search.hpp"

#include <filesystem>

#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "app/cli/report.hpp"
#include "app/cli/resources.hpp"
#include "app/commands/commands.hpp"
#include "state/library.hpp"

namespace hbsign::app {
namespace {

// Shard N is shard 0, so a scheduler may count from 0 or from 1 and still cover the job.
sign::SearchJob chosen_shard(const sign::SearchJob& job, std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto number = whole_number(text.substr(0, slash), UINT64_MAX);
  const auto count =
      slash == text.npos ? std::nullopt : whole_number(text.substr(slash + 1), UINT64_MAX);
  if (!number || !count || *count == 0 || *number > *count) {
    throw Error{Failure::usage, "--shard " + in_quotes(std::string{text}) + " names no shard",
                "write I/N, with I from 1 to N or from 0 to N - 1, as in --shard 3/8"};
  }
  const std::uint64_t counters = job.end() - job.begin();
  if (*count > counters) {
    throw Error{Failure::usage, "the job has only " + counted(counters, "counter"),
                "use no more shards than that"};
  }
  return job.shard(*number % *count, *count).value();
}

// What an earlier run of this very shard left at `path`.
std::optional<sign::SearchProgress> earlier_progress(const std::string& path,
                                                     const state::SearchResult& shard) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  try {
    const std::string text = read_text(path, "search result", state::max_result_file);
    const state::SearchResult earlier = state::result_from_json(text, path);
    const bool is_same =
        earlier.job == shard.job && earlier.begin == shard.begin && earlier.end == shard.end;
    return is_same ? std::optional{earlier.progress} : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Some other file, which Output then protects.
  }
}

int run_search(const Arguments& arguments) {
  const std::string job_path = arguments.required("JOB");
  const std::string path = arguments.required("--output");
  const std::string text = read_text(job_path, "search job", state::max_job_file);
  const sign::SearchJob job = state::job_from_json(text, job_path);
  const sign::SearchJob shard = chosen_shard(job, arguments.text("--shard").value_or("1/1"));

  state::SearchResult result{job.id(), shard.begin(), shard.end(), {}};
  sign::SearchControl control;
  control.resume_from = earlier_progress(path, result);
  if (control.resume_from) detail("resuming from " + in_quotes(path));
  Output output{path, Content::text, arguments.has("--force") || control.resume_from};
  output.refuse_if_input(arguments, {"JOB"});
  output.refuse_if_blocked();

  const auto save = [&](const sign::SearchProgress& progress) {
    result.progress = progress;
    output.write(bytes_of(result_to_json(result)));
    output = Output{path, Content::text, true};  // From now on the file is this run's own.
  };
  if (path != "-") control.checkpoint = save;
  control.checkpoint_interval = std::chrono::seconds{10};
  save(sign::search(shard, control, resources_from(arguments)));

  const std::uint64_t trials = result.progress.next - result.begin;
  if (result.progress.next < result.end) {
    throw Error{
        Failure::interrupted,
        "interrupted after " + counted(trials, "trial") + ", which " + in_quotes(path) + " records",
        "run the same command again to carry on"};
  }
  report({{"result_file", path},
          {"counter", state::counter_text(result.progress.best)},
          {"chain_steps", result.progress.chain_steps},
          {"trials", trials}});
  return 0;
}

}  // namespace

Command search_command() {
  return {
      .name = "search",
      .summary = "Run part of an exported counter search",
      .description =
          "Tries the counters of one shard of a job from \"hbsign sign --export-job\", and writes "
          "the best for \"hbsign sign --results\". It needs no store and sees no secret. The "
          "result file is also a checkpoint: run the same command again to carry on from it.",
      .options = {{.name = "JOB", .value_name = "", .help = "The job file", .required = true},
                  {"--shard", "I/N",
                   "Search part I of N, counted from 0 or from 1 (default: the whole job)"},
                  output_option("Where the result goes", /*required=*/true),
                  force_option},
      .examples = {"hbsign search job.json --shard 3/8 -o result-3.json",
                   "hbsign search job.json --device cuda -o result.json"},
      .run = run_search};
}

}  // namespace hbsign::app

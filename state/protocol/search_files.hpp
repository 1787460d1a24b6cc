// Jobs and results as JSON files, for searches that run on other machines.
#pragma once

#include <string>

#include "core/sign/reservation.hpp"
#include "core/sign/search.hpp"

namespace hbsign::state {

inline constexpr std::size_t max_job_file = 2 * sign::SearchJob::max_remaining + 4096;
inline constexpr std::size_t max_result_file = 4096;

// What one run of "hbsign search" found. It is only a claim until merge_results() has checked it.
struct SearchResult {
  Sha256Digest job;     // The id of the whole job.
  std::uint64_t begin;  // The shard's counters.
  std::uint64_t end;
  sign::SearchProgress progress;

  bool operator==(const SearchResult&) const = default;
};

// Counters are strings in JSON, since many tools round integers above 2^53.
std::string counter_text(Counter counter);

std::string job_to_json(const sign::SearchJob& job);
std::string result_to_json(const SearchResult& result);

// `text` may hold any bytes; `name` is for errors. They throw Error.
sign::SearchJob job_from_json(std::string_view text, const std::string& name);
SearchResult result_from_json(std::string_view text, const std::string& name);

struct ResultFile {
  std::string name;
  std::string text;
};

// Recomputes every counter in the results of `job`. Throws Error if one is for another job, out of
// range or false, or if shards are missing and `allow_gaps` is not set.
sign::Binding merge_results(const sign::SearchJob& job, const std::vector<ResultFile>& files,
                            bool allow_gaps);

}  // namespace hbsign::state

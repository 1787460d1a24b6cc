// Jobs and results as JSON files, for searches that run on other machines.
#pragma once

#include <string>

#include "core/sign/search.hpp"

namespace hbsign::app {

std::string job_to_json(const sign::SearchJob& job);

// Reads the result files of `job` and recomputes every counter in them. Throws Error if one is
// for another job, out of range or false, or if shards are missing and `allow_gaps` is not set.
struct MergedResults {
  Counter best;
  std::uint64_t trials;
};
MergedResults merge_results(const sign::SearchJob& job, const std::vector<std::string>& paths,
                            bool allow_gaps);

}  // namespace hbsign::app

#include "state/protocol/search_files.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/json.hpp"

namespace hbsign::state {
namespace {

constexpr unsigned file_version = 1;

struct FileKind {
  const char* format;
  const char* noun;
  const char* remedy;
  std::size_t limit;
};
constexpr FileKind job_file{"hbsign-search-job", "search job",
                            "give the file that \"hbsign sign\" exported", max_job_file};
constexpr FileKind result_file{"hbsign-search-result", "search result",
                               "give the files that \"hbsign search\" wrote for this job",
                               max_result_file};

Error unusable(const FileKind& kind, const std::string& name, const std::string& fault) {
  return {Failure::usage, std::string{"the "} + kind.noun + " " + in_quotes(name) + " " + fault,
          kind.remedy};
}

// One flat JSON object of a known kind and version.
class Reader {
 public:
  Reader(const FileKind& kind, std::string_view text, const std::string& name)
      : kind_{kind}, name_{name} {
    require(text.size() <= kind.limit, "is too large");
    object_ = object_or_null(text);
    require(!object_.is_null() && std::ranges::none_of(object_, &Json::is_structured),
            "is not one flat JSON object");
    require(this->text("format") == kind.format, "is some other kind of file");
    if (number<std::uint64_t>("version") != file_version) {
      throw Error{Failure::usage,
                  in_quotes(name) + " is in a format that this hbsign does not know",
                  "use the same release of hbsign on every machine"};
    }
  }

  void require(bool condition, const std::string& fault) const {
    if (!condition) throw unusable(kind_, name_, fault);
  }

  std::string text(const char* key) const {
    require(object_.contains(key) && object_[key].is_string(), lacks(key));
    return object_[key].get<std::string>();
  }

  template <typename Number>
  Number number(const char* key) const {
    require(object_.contains(key) && object_[key].is_number_unsigned() &&
                object_[key].get<std::uint64_t>() <= std::numeric_limits<Number>::max(),
            lacks(key));
    return object_[key].get<Number>();
  }

  Bytes bytes(const char* key, std::optional<std::size_t> size = std::nullopt) const {
    const std::optional<Bytes> value = from_hex(text(key));
    require(value && (!size || value->size() == *size), lacks(key));
    return value.value();
  }

  std::uint64_t counter(const char* key) const { return read_big_endian(bytes(key, counter_size)); }

  Sha256Digest digest(const char* key) const {
    Sha256Digest out;
    std::ranges::copy(bytes(key, out.size()), out.begin());
    return out;
  }

 private:
  static std::string lacks(const char* key) { return "has no valid " + in_quotes(key); }

  const FileKind& kind_;
  const std::string& name_;
  Json object_;
};

SearchResult checked_result(const sign::SearchJob& job, const ResultFile& file) {
  const auto& [path, text] = file;
  const SearchResult result = result_from_json(text, path);
  if (result.job != job.id()) throw unusable(result_file, path, "is for another job");
  // Whoever chooses among more counters than the signer allowed gains towards a second preimage.
  if (result.begin < job.begin() || result.end > job.end()) {
    throw unusable(result_file, path, "lies outside the job's counters");
  }
  if (job.chain_steps(result.progress.best) != result.progress.chain_steps) {
    throw unusable(result_file, path, "claims chain steps that its counter does not give");
  }
  return result;
}

}  // namespace

std::string counter_text(Counter counter) {
  return to_hex(big_endian(static_cast<std::uint64_t>(counter), counter_size));
}

std::string job_to_json(const sign::SearchJob& job) {
  const sign::SearchJob::Fields& fields = job.fields();
  Json object;
  object["format"] = job_file.format;
  object["version"] = file_version;
  object["id"] = to_hex(job.id());
  object["hash"] = fields.hash;
  object["digest_size"] = fields.digest_size;
  object["digit_bits"] = fields.digit_bits;
  object["state"] = to_hex(fields.state);
  object["absorbed"] = fields.absorbed;
  object["remaining"] = to_hex(fields.remaining);
  object["counter_offset"] = fields.counter_offset;
  object["begin"] = counter_text(Counter{fields.begin});
  object["end"] = counter_text(Counter{fields.end});
  return object.dump(2) + '\n';
}

sign::SearchJob job_from_json(std::string_view text, const std::string& name) {
  const Reader reader{job_file, text, name};
  sign::SearchJob job{{.hash = reader.text("hash"),
                       .digest_size = reader.number<unsigned>("digest_size"),
                       .digit_bits = reader.number<unsigned>("digit_bits"),
                       .state = reader.bytes("state"),
                       .absorbed = reader.number<std::uint64_t>("absorbed"),
                       .remaining = reader.bytes("remaining"),
                       .counter_offset = reader.number<std::size_t>("counter_offset"),
                       .begin = reader.counter("begin"),
                       .end = reader.counter("end")}};
  reader.require(job.id() == reader.digest("id"), "has been damaged or edited");
  return job;
}

std::string result_to_json(const SearchResult& result) {
  Json object;
  object["format"] = result_file.format;
  object["version"] = file_version;
  object["job"] = to_hex(result.job);
  object["begin"] = counter_text(Counter{result.begin});
  object["end"] = counter_text(Counter{result.end});
  object["next"] = counter_text(Counter{result.progress.next});
  object["counter"] = counter_text(result.progress.best);
  object["chain_steps"] = result.progress.chain_steps;
  return object.dump(2) + '\n';
}

SearchResult result_from_json(std::string_view text, const std::string& name) {
  const Reader reader{result_file, text, name};
  const std::uint64_t best = reader.counter("counter");
  const SearchResult result{.job = reader.digest("job"),
                            .begin = reader.counter("begin"),
                            .end = reader.counter("end"),
                            .progress = {reader.counter("next"), Counter{best},
                                         reader.number<std::uint32_t>("chain_steps")}};
  reader.require(
      result.begin <= best && best < result.progress.next && result.progress.next <= result.end,
      "has a counter outside the range that it searched");
  return result;
}

sign::Binding merge_results(const sign::SearchJob& job, const std::vector<ResultFile>& files,
                            bool allow_gaps) {
  if (files.empty()) throw Error{Failure::usage, "there is no search result", result_file.remedy};
  std::vector<SearchResult> results;
  results.reserve(files.size());
  for (const ResultFile& file : files) results.push_back(checked_result(job, file));
  std::ranges::sort(results, {}, &SearchResult::begin);

  // Results may overlap or repeat; each counter counts once.
  std::uint64_t trials = 0;
  std::uint64_t reached = job.begin();
  std::optional<std::uint64_t> first_missing;
  for (const SearchResult& result : results) {
    if (result.begin > reached && !first_missing) first_missing = reached;
    reached = std::max(reached, result.begin);
    trials += std::max(reached, result.progress.next) - reached;
    reached = std::max(reached, result.progress.next);
  }
  if (const std::uint64_t all = job.end() - job.begin(); trials < all && !allow_gaps) {
    throw Error{Failure::usage,
                "the results cover " + std::to_string(trials) + " of the job's " +
                    std::to_string(all) + " counters; the first missing is " +
                    std::to_string(first_missing.value_or(reached)),
                "run the shards that are missing or unfinished, or add --accept-best"};
  }
  const auto winner = std::ranges::min_element(results, {}, [](const SearchResult& result) {
    return std::pair{result.progress.chain_steps, result.progress.best};
  });
  return {winner->progress.best, trials, job.digest(winner->progress.best)};
}

}  // namespace hbsign::state

#include <cmath>

#include "core/sign/tuning_model.hpp"
#include "tests/unit/sign/fixtures.hpp"

namespace hbsign::sign {
namespace {

SearchJob job_for(const std::string& set, std::uint64_t trials, unsigned salt = 0) {
  Bytes before = pattern(100);
  append_big_endian(before, salt, 4);
  return SearchJob::between(
      ParameterSet::parse(set).at(0), [&](const Sink& sink) { sink(before); }, {}, trials);
}

Resources with_threads(unsigned threads) {
  Resources resources;
  resources.threads = threads;
  return resources;
}

// At W1 there are few distinct costs, so ties between batches are the rule.
const SearchJob& several_batches() {
  static const SearchJob job = job_for("5/1", (sanitized ? 2 : 5) * (1 << 19) + 77);
  return job;
}

TEST_CASE("the winner is the same for any thread count and kernel", "[search]") {
  const SearchProgress expected = search(several_batches(), {}, {});
  CHECK(expected.next == several_batches().end());
  for (const unsigned threads : {2U, 3U, 64U}) {
    CHECK(search(several_batches(), {}, with_threads(threads)) == expected);
  }
  WatchedKernel none;
  none.declines = true;
  std::vector<const kernels::Kernel*> all{&none};
  for (const kernels::Kernel* kernel : kernels::cpu_kernels()) all.push_back(kernel);
  for (const char* set : {"5/4", "XMSS-SHA2_10_512", "XMSS-SHAKE_10_256"}) {
    const SearchJob job = job_for(set, 5000);
    for (const kernels::Kernel* kernel : all) {
      Resources resources;
      resources.kernel = kernel;
      CHECK(search(job, {}, resources) == search(job, {}, {}));
    }
  }
}

TEST_CASE("shards cover a job once, and their best is its winner", "[search]") {
  const SearchJob job = job_for("5/1", GENERATE(5U, 1000U, 4099U));
  const SearchProgress expected = search(job, {}, {});
  const std::uint64_t count = GENERATE(1U, 3U, 16U);
  std::uint64_t next = 0;
  std::pair best{~0U, Counter{}};
  for (std::uint64_t number = 0; number < count; ++number) {
    const auto shard = job.shard(number, count);
    if (!shard) continue;
    CHECK(shard->begin() == next);
    const SearchProgress found = search(*shard, {}, {});
    next = found.next;
    best = std::min(best, {found.chain_steps, found.best});
  }
  CHECK(SearchProgress{next, best.second, best.first} == expected);
}

TEST_CASE("a search stopped again and again ends on the same winner", "[search]") {
  const SearchProgress expected = search(several_batches(), {}, {});
  Resources resources = with_threads(GENERATE(1U, 2U));
  SearchControl control;
  SECTION("by request") {
    resources.stop_requested = [] { return true; };
  }
  SECTION("by a deadline") { control.deadline = std::chrono::steady_clock::now(); }
  unsigned runs = 0;
  for (std::uint64_t next = 0; next < expected.next; ++runs) {
    control.resume_from = search(several_batches(), control, resources);
    REQUIRE(control.resume_from->next > next);
    next = control.resume_from->next;
  }
  CHECK(control.resume_from == expected);
  CHECK((resources.threads > 1 || runs > 2));
  CHECK(search(several_batches(), control, resources) == expected);
}

TEST_CASE("every checkpoint is the true result so far", "[search]") {
  std::vector<SearchProgress> checkpoints;
  SearchControl control;
  control.checkpoint_interval = {};
  control.checkpoint = [&](const SearchProgress& progress) { checkpoints.push_back(progress); };
  search(several_batches(), control, {});
  REQUIRE(checkpoints.size() > 2);
  search(several_batches(), control, with_threads(3));
  for (const SearchProgress& checkpoint : checkpoints) {
    CHECK(search(job_for("5/1", checkpoint.next), {}, {}) == checkpoint);
  }
}

TEST_CASE("a checkpoint that does not fit the job is ignored", "[search]") {
  const SearchJob job = job_for("5/4", 1000);
  const auto honest = [&](std::uint64_t next, std::uint64_t best) {
    return SearchProgress{next, Counter{best}, job.chain_steps(Counter{best})};
  };
  for (const SearchProgress& damaged :
       {SearchProgress{1000, Counter{3}, 1}, honest(1001, 3), honest(1000, 1000), honest(0, 0)}) {
    SearchControl control;
    control.resume_from = damaged;
    CHECK(search(job, control, {}) == search(job, {}, {}));
  }
}

TEST_CASE("a search reaches the last 64-bit counters without wrapping", "[search]") {
  SearchJob::Fields fields = job_for("5/4", 1).fields();
  fields.end = ~std::uint64_t{0};
  fields.begin = fields.end - 100;
  const SearchProgress found = search(SearchJob{fields}, {}, with_threads(2));
  CHECK(found.next == fields.end);
  CHECK(static_cast<std::uint64_t>(found.best) >= fields.begin);
}

TEST_CASE("a kernel's false or out-of-range winner is caught", "[search]") {
  const SearchJob job = job_for("5/4", 1 << 20);
  WatchedKernel kernel;
  SECTION("false") {
    kernel.bend_search = [](kernels::Trial& trial) { --trial.chain_steps; };
  }
  SECTION("out of range") {
    kernel.bend_search = [&](kernels::Trial& trial) {
      trial = {job.chain_steps(Counter{job.end()}), job.end()};
    };
  }
  Resources resources = kernel.resources();
  resources.threads = 2;
  CHECK(failure_of([&] { search(job, {}, resources); }) == Failure::retry);
}

TEST_CASE("a job's id keeps its stored layout", "[search]") {
  const SearchJob job{{"sha256", 32, 4, Bytes(32, 0xaa), 64, Bytes(9, 0), 1, 2, 3}};
  CHECK(to_hex(job.serialize()) ==
        to_hex(bytes_of("hbsign search job 1")) + "00000006" + to_hex(bytes_of("sha256")) + "2004" +
            "00000020" + std::string(64, 'a') + "0000000000000040" + "00000009" +
            std::string(18, '0') + "00000001" + "0000000000000002" + "0000000000000003");
}

TEST_CASE("mean chain steps are the model's", "[search]") {
  const std::string set =
      GENERATE("5/1", "5/2", "5/4", "5/8", "XMSS-SHA2_10_192", "XMSS-SHA2_10_512");
  const hbs_params params = ParameterSet::parse(set).at(0);
  const TuningModel model{{params.n, params.digit_bits}};
  constexpr unsigned searches = sanitized ? 50 : 1000;
  for (const unsigned trials : {1U, 1024U}) {
    double sum = 0;
    for (unsigned salt = 0; salt < searches; ++salt) {
      sum += search(job_for(set, trials, salt), {}, {}).chain_steps;
    }
    INFO(set << ", " << trials << " trials");
    CHECK(std::abs(sum / searches - model.mean(trials)) <
          4 * model.deviation(trials) / std::sqrt(searches));
  }
}

}  // namespace
}  // namespace hbsign::sign
